"""`builder study`: ratings, design, passes of the model, scores and report, in that order, by `run`."""
