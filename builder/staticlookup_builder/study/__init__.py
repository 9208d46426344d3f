"""`builder study`: ratings -> design -> passes of the model -> scores and contextuality -> report."""
