"""Finding items by a text."""
