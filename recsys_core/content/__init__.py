"""Keeping the catalogue: records, the index and the lists. One thread changes it; others read snapshots."""
