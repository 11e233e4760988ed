"""Replaces relations or whole databases, and preserves the objects that users built on them."""
