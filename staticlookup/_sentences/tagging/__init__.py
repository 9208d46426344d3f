"""What the form of an English sentence tells of its words: which are content words, of which part of speech, and which
make a phrase together."""
