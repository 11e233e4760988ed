"""What all domains share on the way in: archive, journal, run ledger, load packages, databases."""
