"""What to build vectors for: the vocabulary, WordNet, and the spellings that stand for each key."""
