"""Scores and lists in memory: a plain definition, and the fast index that equals it."""
