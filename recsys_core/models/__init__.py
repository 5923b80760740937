"""Trained models as NumPy arrays. Nothing here imports TensorFlow."""
