"""THINGS: 1,854 objects, and people's judgements of how alike they are."""
