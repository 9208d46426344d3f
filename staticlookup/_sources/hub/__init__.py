"""Tables as dataset repositories on the Hugging Face Hub; described in docs/hub.md."""

from staticlookup._sources.hub.failures import SIGN_IN, explaining

__all__ = ["SIGN_IN", "explaining"]
