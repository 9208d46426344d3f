# TEMPORARY
from staticlookup._lookup.arguments import *  # noqa: F403
