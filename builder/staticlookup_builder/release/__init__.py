"""`builder release`: its recipe, its pinned inputs, the stages, and running those that are out of date."""
