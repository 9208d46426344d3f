"""From the teacher's vectors to a table: blending, post-processing, keys and columns."""
