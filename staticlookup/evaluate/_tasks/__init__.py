"""The tasks: a module to each family, and `catalogue` to name them all."""
