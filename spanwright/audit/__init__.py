"""Ranking a corpus's probable annotation errors with models that did not train on it."""
