"""The tasks: a module to each family, and `catalogue` to name them all."""

from staticlookup.evaluate._tasks.catalogue import TASKS

__all__ = ["TASKS"]
