"""Tables as dataset repositories on the Hugging Face Hub; described in docs/hub.md."""

from staticlookup._sources.hub.failures import SIGN_IN, explaining
from staticlookup._sources.hub.retries import once_answered, waiting_while_busy

__all__ = ["SIGN_IN", "explaining", "once_answered", "waiting_while_busy"]
