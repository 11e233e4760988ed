"""The wrapper: the views on a family, and the package that describes them."""
