"""Norwegian fire statistics: BRIS, BRASK and SSB."""
