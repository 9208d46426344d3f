"""A forked child has only the thread that forked, so no lock may be held by another thread at that moment."""

import functools
import os
import sys
import threading
from contextlib import nullcontext
from typing import TYPE_CHECKING

# For short changes to what threads share. A fork waits for it.
LOCK = threading.RLock()

if TYPE_CHECKING:
    from functools import cached_property as cached_property
else:

    class cached_property(functools.cached_property):
        """Without the lock that Python 3.11 holds meanwhile. Threads that race each compute the value."""

        def __init__(self, func):
            super().__init__(func)
            self.lock = nullcontext()


def fill_caches(*owners: object) -> None:
    """Computes each of their cached properties now, so that processes that are forked later share them."""
    for owner in owners:
        for name in dir(type(owner)):
            if isinstance(getattr(type(owner), name), functools.cached_property):
                getattr(owner, name)


def _forget_unfinished_imports() -> None:
    """Slow modules are imported on first use. A child would wait for ever for one that another thread had begun.

    The parent cannot wait for it instead, since a fork already holds the lock of `logging`, which many imports need.
    """
    locks = getattr(sys.modules["_frozen_importlib"], "_module_locks", {})
    for name, reference in list(locks.items()):
        if (lock := reference()) and lock.owner != threading.get_ident():
            del locks[name]
            if getattr(getattr(sys.modules.get(name), "__spec__", None), "_initializing", False):
                for each in [each for each in sys.modules if f"{each}.".startswith(f"{name}.")]:
                    del sys.modules[each]


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=LOCK.acquire, after_in_parent=LOCK.release, after_in_child=LOCK.release)
    os.register_at_fork(after_in_child=_forget_unfinished_imports)
