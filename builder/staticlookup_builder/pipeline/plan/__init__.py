"""From the inputs to the model's jobs: the vocabulary, the corpus scan and the texts to encode."""
