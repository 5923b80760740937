"""The store's own time, and when an event counts as having happened."""
