"""BRASK: the fire insurance claims that Finans Norge publishes."""
