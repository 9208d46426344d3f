"""PDF and Word files, with the extra `documents`. Each page ends with a form feed, as `pdftotext` writes them."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from staticlookup._errors import InputError
from staticlookup._files.decoding import refuse_other_formats, with_lf
from staticlookup.documents._readers.entries import MAX_DOCUMENT_BYTES, MAX_FILE_BYTES

MAX_PAGES = 20_000
_BLOCK_BYTES = 1 << 20
_PDF_STREAM = re.compile(rb"stream\r?\n(?=[\x08\x18\x28\x38\x48\x58\x68\x78])")  # as zlib starts
_PDF_PICTURE = re.compile(rb"/Subtype\s*/Image")
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
# A picture of a text box for older programs, the old place of moved text, ruby's readings, and formatting.
_UNSEEN = {"Fallback", "moveFrom", "del", "rt", "pPr", "rPr"}
_SIGNS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_PAGE_TURN = "\v"  # where Word began a page, which it also records after a typed break
_LONGEST_PAGE = 12_000


def read_pdf(path: Path, raw: bytes, encoding: str | None) -> str:
    if b"%PDF-" not in raw[:1024]:
        refuse_other_formats(path, raw)
    _check_streams(path, raw)
    pages, size = [], 0
    with _explaining_failure(path, "a PDF"):
        import pypdfium2

        with closing(pypdfium2.PdfDocument(raw)) as document:
            if len(document) > MAX_PAGES:
                raise InputError(f"{path} has {len(document):,} pages; the limit is {MAX_PAGES:,}")
            for page in document:
                with closing(page):
                    pages.append(page.get_textpage().get_text_range())
                _check_size(path, size := size + len(pages[-1]), MAX_DOCUMENT_BYTES)
    if not any(map(str.strip, pages)):
        raise InputError(f"{path} is a PDF with no text, as a scan is; run OCR on it first")
    # PDFium puts U+FFFE for a hyphen at the end of a line. A glyph with no character comes as a control code.
    return _paged(re.sub("[\0-\b\v-\x1f]", " ", with_lf(page).replace("\ufffe", "-\n")) for page in pages)


def _check_streams(path: Path, raw: bytes) -> None:
    """PDFium unpacks whole whatever a page draws, but for its pictures."""
    total = end = 0
    while stream := _PDF_STREAM.search(raw, end):
        is_picture = _PDF_PICTURE.search(raw, max(end, raw.rfind(b" obj", end, stream.start())), stream.start())
        end = raw.find(b"endstream", stream.end()) % (len(raw) + 1)
        if not is_picture:
            with suppress(zlib.error):  # it may be encrypted
                size = len(zlib.decompressobj().decompress(raw[stream.end() : end], MAX_DOCUMENT_BYTES + 1))
                _check_size(path, size, MAX_DOCUMENT_BYTES)
                _check_size(path, total := total + size, MAX_FILE_BYTES)


def read_word(path: Path, raw: bytes, encoding: str | None) -> str:
    """The body with its tables, text boxes and footnotes, and with tracked changes accepted."""
    if not raw.startswith(b"PK"):
        refuse_other_formats(path, raw, {rb"\xd0\xcf\x11\xe0": "locked by a password, or in Word's old format"})
    with _explaining_failure(path, "a Word file"):
        import docx
        from docx.oxml.parser import parse_xml

        _check_members(path, raw)
        document = docx.Document(io.BytesIO(raw))
        links = document.part.rels.values()
        parts = [
            parse_xml(link.target_part.blob) for link in links if link.reltype.endswith(("/footnotes", "/endnotes"))
        ]
        notes = {(f"{note.tag}Reference", note.get(f"{_WORD}id")): note for part in parts for note in part}
        text = _word_text(document.element.body, notes)
    pages = []
    for typed in text.split("\f"):
        first, *others = typed.split(_PAGE_TURN)
        pages += [first, *others] if first.strip() or not others else others
    # Word records where its pages ended. Other programs record only the breaks that were typed, and maybe none.
    if len(pages) == 1 or max(map(len, pages)) > _LONGEST_PAGE:
        return "\n\n".join(filter(None, map(str.strip, pages)))
    return _paged(pages)


def _word_text(element: Any, notes: dict[tuple[str, str], Any]) -> str:
    name = str(element.tag).rpartition("}")[2]
    if name == "t":
        return element.text or ""
    if name == "lastRenderedPageBreak":
        return _PAGE_TURN
    if name in _SIGNS:
        return "\f" if element.get(f"{_WORD}type") == "page" else _SIGNS[name]
    if name in _UNSEEN:
        return ""
    parts = [_word_text(child, notes) for child in element]
    if name == "tr":  # each cell of a row records the same turn of the page
        kept = max(range(len(parts)), key=lambda i: parts[i].count(_PAGE_TURN), default=0)
        parts = [part if i == kept else part.replace(_PAGE_TURN, "") for i, part in enumerate(parts)]
    if name == "txbxContent":
        return "".join(["\n\n", *parts])
    if name != "p":
        return "".join(parts)
    references = element.iter(f"{_WORD}footnoteReference", f"{_WORD}endnoteReference")
    cited = [notes.pop((each.tag, each.get(f"{_WORD}id")), ()) for each in references]
    text = "".join([*parts, "\n\n", *(_word_text(each, {}).lstrip() for note in cited for each in note)])
    if _starts_a_page(element) and _PAGE_TURN not in text[:1]:
        text = _PAGE_TURN + text
    return text if text.strip("\n\t ") else ""


def _starts_a_page(paragraph: Any) -> bool:
    setting = paragraph.find(f"{_WORD}pPr/{_WORD}pageBreakBefore")
    return setting is not None and setting.get(f"{_WORD}val") not in ("0", "false", "off")


def _check_members(path: Path, raw: bytes) -> None:
    """The sizes that an archive states may be false, so its members are then counted as they unpack."""
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        _check_size(path, sum(member.file_size for member in archive.infolist()), MAX_DOCUMENT_BYTES)
        size = 0
        for member in archive.infolist():
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile("it is compressed as Word never does")
            member.file_size = 2 * MAX_DOCUMENT_BYTES
            with archive.open(member) as stream:
                while block := stream.read(_BLOCK_BYTES):
                    _check_size(path, size := size + len(block), MAX_DOCUMENT_BYTES)


def _check_size(path: Path, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"{path} unpacks to more than the limit of {limit:,} bytes")


def _paged(pages: Iterable[str]) -> str:
    return "".join(f"{page.strip()}\n\f" for page in pages)


@contextmanager
def _explaining_failure(path: Path, what: str) -> Iterator[None]:
    try:
        yield
    except ImportError:
        raise InputError(f"{path} is {what}, which needs `pip install 'staticlookup[documents]'`") from None
    except (InputError, MemoryError):
        raise
    except Exception as error:  # noqa: BLE001  # the libraries have no one error for a damaged file
        if "password" in str(error):
            raise InputError(f"{path} is locked by a password; save a copy without it") from None
        cause = re.sub(r"<_io\.BytesIO[^>]*>", path.name, str(error))
        raise InputError(f"cannot read {path} as {what}: {cause:.200}") from None
