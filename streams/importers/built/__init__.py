"""Reading a folder of built pages, from any generator."""
