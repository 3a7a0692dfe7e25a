"""Graphs as objects: building, importing, encoding and running them."""
