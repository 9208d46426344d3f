"""Calling the Hub's client: waiting while it is busy, and its many exceptions as one-line errors."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from huggingface_hub import constants, errors, get_token
from huggingface_hub.utils import parse_ratelimit_headers  # type: ignore[attr-defined]

from staticlookup._errors import StaticLookupError, TableError
from staticlookup._files.disk import NO_ROOM
from staticlookup._sources.names import Repository

SIGN_IN = "sign in with `hf auth login` or set HF_TOKEN"

Result = TypeVar("Result")

_PAUSES = (1, 2, 4, 8, 8)  # seconds, as the client waits where it does retry


@contextmanager
def explaining(doing: str, repository: Repository) -> Iterator[None]:
    try:
        yield
    except StaticLookupError:
        raise
    except Exception as error:
        # The client lets its HTTP library's exceptions through, and that library differs between its releases.
        raise TableError(f"cannot {doing}: {_cause(error, repository)}") from error


def _is_busy(error: errors.HfHubHTTPError) -> bool:
    return error.response.status_code == 429 or error.response.is_server_error


def _cause(error: BaseException, repository: Repository) -> str:
    if isinstance(error, errors.OfflineModeIsEnabled):
        return "offline mode is on (HF_HUB_OFFLINE)"
    if isinstance(error, errors.GatedRepoError):
        return f"{repository.name} is gated; accept its terms on the Hub, and {SIGN_IN}"
    # Asked without a token, the Hub answers 401 for a repository that is missing, just as for a private one.
    refused = isinstance(error, errors.HfHubHTTPError) and error.response.status_code == 401
    if isinstance(error, errors.RepositoryNotFoundError) or (refused and not get_token()):
        return (
            f"the dataset repository {repository.name} was not found on the Hub; "
            f"check the name (or the path, if you meant a folder), and if it is private, {SIGN_IN}"
        )
    if isinstance(error, errors.RevisionNotFoundError):
        return f"{repository.name} has no branch, tag or commit {repository.revision!r}"
    if isinstance(error, errors.RemoteEntryNotFoundError):
        return "the repository has no such file, so it does not hold a whole table"
    if isinstance(error, errors.HfHubHTTPError):
        status = error.response.status_code
        if refused:
            return f"the Hub refused the token; {SIGN_IN}"
        if status == 403:
            return f"the token has no permission for {repository.name} ({error.server_message or 'status 403'})"
        if _is_busy(error):  # its message may be a gateway's whole web page
            return f"the Hub answered with status {status} ({error.response.reason_phrase}); try again later"
        return f"the Hub answered with status {status} ({error.server_message or error.response.reason_phrase})"
    kinds = {kind.__name__ for kind in type(error).__mro__}
    if kinds & {"RemoteProtocolError", "ReadError", "WriteError", "ReadTimeout", "WriteTimeout"}:
        return f"the connection to {constants.ENDPOINT} broke off ({str(error) or type(error).__name__}); try again"
    if "TransportError" in kinds:
        return f"the Hub at {constants.ENDPOINT} cannot be reached ({str(error) or type(error).__name__})"
    if isinstance(error, OSError) and error.errno in NO_ROOM:
        return f"{error.strerror}; free some space, or move the cache in {constants.HF_HUB_CACHE} with HF_HUB_CACHE"
    if error.__cause__ is not None:
        return _cause(error.__cause__, repository)
    return " ".join(str(error).split()) or type(error).__name__


def retrying(call: Callable[[], Result]) -> Result:
    """Makes a call again while the Hub is busy. The client itself retries little but the upload of a file.

    One call may send many requests, so each request is allowed its own number of refusals.
    """
    refusals: Counter[tuple[str, str]] = Counter()
    while True:
        try:
            return call()
        except Exception as error:
            if (refusal := _refusal_behind(error)) is None:
                raise
            response = refusal.response
            request = response.request.method, response.request.url.path
            if refusals[request] == len(_PAUSES):
                raise
        limit, asked = parse_ratelimit_headers(response.headers), response.headers.get("Retry-After", "")
        seconds = int(asked) + 1 if asked.isdecimal() else _PAUSES[refusals[request]]
        if response.status_code == 429 and limit and not limit.remaining:
            seconds = limit.reset_in_seconds + 1
        logging.getLogger("staticlookup").warning("The Hub is busy; trying again in %d s.", seconds)
        time.sleep(seconds)
        refusals[request] += 1


def _refusal_behind(error: BaseException) -> errors.HfHubHTTPError | None:
    if isinstance(error, errors.HfHubHTTPError):
        return error if _is_busy(error) else None
    return None if error.__cause__ is None else _refusal_behind(error.__cause__)
