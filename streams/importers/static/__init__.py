"""The Markdown sources of a static site."""
