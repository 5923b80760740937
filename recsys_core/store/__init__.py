"""Typed tables and transactions on RocksDB."""
