"""CSV files and workbooks: items, feedback, and Search Console's export."""
