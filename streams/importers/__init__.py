"""From the files and requests that publishers have to events."""
