"""Vectors for running text: the sum of a table's sentence rows if it has them, and else of its weighted word rows."""
