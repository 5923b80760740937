"""Which tags an item has beyond its author's, and which of them lead."""
