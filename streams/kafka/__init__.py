"""Streams on Kafka: topics, sources, consumer groups, transactions and changelogs."""
