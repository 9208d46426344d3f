"""Functions of strings: folding, case and splitting. What holds for English alone is in `english`."""
