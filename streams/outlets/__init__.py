"""Stage three: writing what changed to where others read it."""
