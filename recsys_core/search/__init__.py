"""Finding items by a few words and by their meaning."""
