"""Steps that bring in relations between words, from WordNet or from a user's files."""
