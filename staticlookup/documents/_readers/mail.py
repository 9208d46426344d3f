"""Mail: the subject and text of a message, and the messages of an mbox file."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from staticlookup._errors import InputError
from staticlookup._files.decoding import declared_encoding, decoded, refuse_other_formats, with_lf
from staticlookup._text.normalise import without_links
from staticlookup._text.web_pages import declared_charset, page_text
from staticlookup.documents._readers.entries import Entry, joined

_ENVELOPE = re.compile(rb"(?m)^From \S+ +\w{3} \w{3} +\d.*\n(?=[\w-]+:)")
_TEXT_TYPES = ("text/plain", "text/html", "text/markdown", "text/csv")


def is_mailbox(start: bytes) -> bool:
    return bool(_ENVELOPE.match(start))


def read_mailbox(path: Path, raw: bytes, encoding: str | None) -> Iterator[Entry]:
    """A message's source is the line that it starts on."""
    line = 1
    for message in _ENVELOPE.split(raw)[1:]:
        source = f"{path}:{line}"
        yield Entry(read_message(Path(source), re.sub(rb"(?m)^>(?=>*From )", b"", message), encoding), source)
        line += 1 + message.count(b"\n")


def read_message(path: Path, raw: bytes, encoding: str | None) -> str:
    from email import message_from_bytes, policy

    refuse_other_formats(path, raw)
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raw = decoded(path, raw).encode()
    try:
        return joined(
            _texts(
                path, message_from_bytes(raw.removeprefix(codecs.BOM_UTF8).lstrip(), policy=policy.default), encoding
            )
        )
    except InputError:
        raise
    except Exception as error:  # noqa: BLE001  # the parser has no one error for a damaged header
        raise InputError(f"cannot read {path} as mail: {error!r:.200}") from None


def _texts(path: Path, part: Any, encoding: str | None) -> Iterator[str]:
    """Goes on into forwarded messages and attached texts."""
    import webencodings

    yield str(part.get("subject", "")).strip()
    if part.is_multipart():
        texts = (joined(_texts(path, each, encoding)) for each in part.get_payload())
        # Alternatives say the same thing, though the plain one may only point to the other.
        yield max(texts, key=_letters, default="") if part.get_content_subtype() == "alternative" else joined(texts)
    elif part.get_content_type() in _TEXT_TYPES or part.get_content_maintype() == "multipart":  # with no boundary
        if coding := part.get("content-transfer-encoding"):  # the parser leaves `base64 ` undecoded
            part.replace_header("content-transfer-encoding", coding.cte)
        raw, is_page = part.get_payload(decode=True), part.get_content_subtype() == "html"
        label = part.get_content_charset() or (declared_charset(raw) if is_page else None)
        # Mail cannot be corrected at its source, so a stray byte does not cost the message.
        codec = declared_encoding(raw, label) or (None if label else encoding) or "utf-8"
        text = with_lf(webencodings.decode(raw, webencodings.Encoding(codec, codecs.lookup(codec)))[0])
        if "\0" not in text:
            if str(part.get_param("delsp")).lower() == "yes":  # RFC 3676 breaks a line anywhere, after an added space
                text = text.replace(" \n", "")
            yield page_text(path, text) if is_page else text.strip()


def _letters(text: str) -> int:
    return sum(map(str.isalnum, without_links(text)))
