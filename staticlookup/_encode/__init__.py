"""Vectors for running text."""
