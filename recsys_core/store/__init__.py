"""The feature store on RocksDB."""
