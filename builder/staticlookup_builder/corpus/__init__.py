"""Streaming a corpus, cutting it into contexts and finding the vocabulary in it."""
