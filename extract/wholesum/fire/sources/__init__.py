"""The client and parser of each publisher."""
