"""One build, in the order `inputs`, `plan`, `encode`, `assemble`. `run` goes through them."""
