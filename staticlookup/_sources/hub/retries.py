"""The Hub client's own waiting and retrying, for the requests that it would make only once."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Literal, TypeVar

from huggingface_hub import get_session
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils import http_backoff, http_stream_backoff  # type: ignore[attr-defined]

from staticlookup._sources.hub.failures import is_busy

Result = TypeVar("Result")

_SECONDS_TO_ANSWER = 60


def once_answered(read: Callable[[], Result]) -> Result:
    """If the Hub is busy, waits until it answers the request that it refused, and reads again.

    The client retries neither a look at a file's size nor a download that is answered with 5xx.
    """
    try:
        return read()
    except HfHubHTTPError as error:
        if not is_busy(error):
            raise
        refused = error.response.request
    method: Literal["GET", "HEAD"] = "HEAD" if refused.method == "HEAD" else "GET"
    with http_stream_backoff(method, str(refused.url), headers=refused.headers, timeout=_SECONDS_TO_ANSWER):
        pass
    return read()


@contextmanager
def waiting_while_busy() -> Iterator[None]:
    """`HfApi` retries the upload of a file, but has no setting for its other calls, which use these two methods."""
    from unittest import mock

    with mock.patch.multiple(get_session(), get=partial(_request, "GET"), post=partial(_request, "POST")):
        yield


def _request(method: Literal["GET", "POST"], url: str, **options: Any) -> Any:
    try:
        return http_backoff(method, url, retry_on_exceptions=(), **options)
    except HfHubHTTPError as error:
        return error.response
