"""From keys and texts to rows, senses, synsets and neighbours."""
