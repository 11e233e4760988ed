"""Loads JSON of any shape into a family of tables, and reconstructs the records from them."""
