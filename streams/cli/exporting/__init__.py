"""Writing lists into the files of a static site."""
