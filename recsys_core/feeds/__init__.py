"""Choosing and ordering items for a reader, with or without a trained model."""
