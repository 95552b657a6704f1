"""Choosing the documents of a pool that are most worth annotating next."""
