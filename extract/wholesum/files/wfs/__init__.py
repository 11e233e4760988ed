"""Downloads a complete layer from a Web Feature Service."""
