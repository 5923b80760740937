"""From text to numbers: words, their rarities, and embeddings."""
