"""Steps that turn one table into another. `chain` parses and runs them; each family of steps has its own module."""
