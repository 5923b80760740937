"""The exports, feeds and webhooks of content management systems."""
