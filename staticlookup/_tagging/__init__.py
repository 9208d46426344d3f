"""Choosing the senses of the words in a text."""
