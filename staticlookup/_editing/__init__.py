"""Changing tables in memory, and writing them."""
