"""BRIS: the fire and rescue missions that DSB publishes."""
