"""Loads a user's file, sheet or WFS layer as one typed table."""
