"""Readers of the files and request bodies that hold events."""
