"""What researchers do with their own stimuli."""
