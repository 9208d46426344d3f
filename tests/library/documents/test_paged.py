"""PDF and Word files."""

import io
import json
import random
import re
import sys
import zipfile
import zlib

import docx
import pytest
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml.parser import parse_xml

SPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)
TURN, BREAK = "<w:r><w:lastRenderedPageBreak/></w:r>", '<w:r><w:br w:type="page"/></w:r>'


def pdf(*pages, trailer="", padding=0):
    objects = [b"<</Type/Catalog/Pages 2 0 R>>", b"", b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"]
    for page in pages:
        lines = " ".join(f"({line}) Tj T*" for line in page.splitlines())
        stream = zlib.compress(f"BT /F 12 Tf 14 TL 72 720 Td {lines} ET{' ' * padding}".encode())
        objects.append(b"<</Length %d/Filter/FlateDecode>>stream\n%b\nendstream" % (len(stream), stream))
        objects.append(b"<</Type/Page/Parent 2 0 R/Contents %d 0 R/Resources<</Font<</F 3 0 R>>>>>>" % len(objects))
    kids = b" ".join(b"%d 0 R" % number for number in range(5, len(objects) + 1, 2))
    objects[1] = b"<</Type/Pages/MediaBox[0 0 612 792]/Count %d/Kids[%b]>>" % (len(pages), kids)
    body = b"".join(b"%d 0 obj\n%b\nendobj\n" % each for each in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + f"trailer<</Root 1 0 R{trailer}>>\n%%EOF".encode()


def run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*parts):
    return f"<w:p>{''.join(part if part.startswith('<') else run(part) for part in parts)}</w:p>"


def row(*cells):
    return f"<w:tbl><w:tr>{''.join(f'<w:tc>{cell}</w:tc>' for cell in cells)}</w:tr></w:tbl>"


def word(*blocks, footnote=None):
    document, file = docx.Document(), io.BytesIO()
    document.element.body[:0] = list(parse_xml(f"<w:body {SPACES}>{''.join(blocks)}</w:body>"))
    if footnote:
        notes = f'<w:footnotes {SPACES}><w:footnote w:id="2">{paragraph(footnote)}</w:footnote></w:footnotes>'
        part = Part(PackURI("/word/footnotes.xml"), "application/xml", notes.encode(), document.part.package)
        document.part.relate_to(part, "http://schemas.openxmlformats.org/officeDocument/2006/relationships/footnotes")
    document.save(file)
    return file.getvalue()


def pages_of(text):
    return [" ".join(page.split()) for page in text.split("\f")[:-1]]


def test_a_pdf_keeps_its_pages_whatever_its_name(read, read_folder):
    content = pdf("The vol-\ncano erupted.", "", "Wages of\nbus drivers")
    [text] = read("a.PDF", content).texts
    assert text == "The vol-\ncano erupted.\n\f\n\fWages of\nbus drivers\n\f"
    assert read_folder({"download": content}) == ({"a.PDF": text, "download": text}, "")


def test_word_gives_all_that_its_pages_show(read):
    box = f"<w:txbxContent>{paragraph('In a box')}</w:txbxContent>"
    content = word(
        paragraph("The vol", "cano", "<w:r><w:tab/></w:r>", f"<w:hyperlink>{run('erupted')}</w:hyperlink>"),
        paragraph(f"<w:ins>{run('New')}</w:ins>", "<w:del><w:r><w:delText>Old</w:delText></w:r></w:del>"),
        row(paragraph("left"), paragraph("right")),
        f"<w:sdt><w:sdtContent>{paragraph('In a form')}</w:sdtContent></w:sdt>",
        paragraph(
            "Beside",
            f"<mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></mc:AlternateContent>",
        ),
        paragraph(f"<w:ruby><w:rt>{run('びょういん')}</w:rt><w:rubyBase>{run('病院')}</w:rubyBase></w:ruby>", "へ"),
        paragraph("Cited", '<w:r><w:footnoteReference w:id="2"/></w:r>'),
        footnote="A footnote",
    )
    expected = [
        "The volcano\terupted",
        "New",
        "left",
        "right",
        "In a form",
        "Beside",
        "In a box",
        "病院へ",
        "Cited",
        "A footnote",
    ]
    assert re.split("\n\n+", *read("a.docx", content).texts) == expected


@pytest.mark.parametrize(
    ("blocks", "pages"),
    [
        ([paragraph("a"), paragraph(BREAK), paragraph(BREAK, "c")], ["a", "", "c"]),
        ([paragraph("a ", TURN, "b"), paragraph(TURN, "c")], ["a", "b", "c"]),
        ([paragraph("a", BREAK), paragraph(TURN, "b")], ["a", "b"]),
        (
            [paragraph("<w:pPr><w:pageBreakBefore/></w:pPr>", *each) for each in ("a", "b", (TURN, "c"))],
            ["a", "b", "c"],
        ),
        ([paragraph("a"), row(paragraph(TURN, "b"), paragraph(TURN, "c"))], ["a", "b c"]),
        ([paragraph("a"), paragraph("b")], []),
        ([paragraph("Title", BREAK), paragraph("many pages " * 2000)], []),
    ],
)
def test_word_s_pages_are_those_that_the_file_records(read, blocks, pages):
    assert pages_of(*read("a.docx", word(*blocks)).texts) == pages


def test_what_cannot_be_read_is_named_and_the_rest_is_indexed(read_folder):
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -1/O({'o' * 32})/U({'u' * 32})>>/ID[(a)(a)]"
    bad = {
        "scan.pdf": (pdf("", ""), "scan.pdf is a PDF with no text, as a scan is"),
        "locked.pdf": (pdf("cat", trailer=lock), "locked.pdf is locked by a password"),
        "cut.pdf": (pdf("cat")[:40], "cut.pdf as a PDF"),
        "empty.pdf": (b"", "empty.pdf as a PDF"),
        "cut.docx": (word(paragraph("cat"))[:900], "cut.docx as a Word file"),
        "locked.docx": (b"\xd0\xcf\x11\xe0\0", "locked.docx is locked by a password"),
    }
    texts, notes = read_folder({"good.pdf": pdf("cat")} | {name: content for name, (content, _) in bad.items()})
    assert list(texts) == ["good.pdf"]
    assert [cause for _, cause in bad.values() if cause not in notes] == []


@pytest.mark.parametrize(("name", "module"), [("a.pdf", "pypdfium2"), ("a.docx", "docx")])
def test_the_missing_extra_is_named(read_folder, monkeypatch, name, module):
    files = {name: pdf("cat") if module == "pypdfium2" else word(paragraph("cat")), "b.txt": "dog"}
    monkeypatch.setitem(sys.modules, module, None)
    texts, notes = read_folder(files)
    assert texts == {"b.txt": "dog"} and re.search(rf"{name} .* `pip install 'staticlookup\[documents\]'`", notes)


def test_a_document_that_swells_past_the_limit_is_refused(read_folder, monkeypatch):
    monkeypatch.setattr("staticlookup.documents._readers.paged.MAX_DOCUMENT_BYTES", 1_000_000)
    monkeypatch.setattr("staticlookup.documents._readers.paged.MAX_PAGES", 2)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", bytes(1_500_000))
    understated = file.getvalue().replace((1_500_000).to_bytes(4, "little"), (9).to_bytes(4, "little"))
    files = {"a.docx": file.getvalue(), "b.docx": understated, "c.pdf": pdf("cat", padding=1_000_000)}
    texts, notes = read_folder(files | {"d.pdf": pdf(*"abc"), "e.docx": word(paragraph("cat"))})
    assert texts == {"e.docx": "cat"} and "d.pdf has 3 pages; the limit is 2" in notes
    assert re.findall(r"(\w\.\w+) unpacks to more than the limit of 1,000,000 bytes", notes) == list(files)


def test_damaged_documents_are_read_or_named(read_folder):
    dice, files = random.Random(0), {"good.txt": "cat"}
    for suffix, content in {"pdf": pdf("cat", "dog"), "docx": word(paragraph("cat"))}.items():
        for number in range(30):
            start = dice.randrange(len(content))
            files[f"n{number}.{suffix}"] = content[:start] + dice.randbytes(2) + content[start + 2 :]
    texts, notes = read_folder(files)
    assert [name for name in files if name not in texts and name not in notes] == []


def test_tag_reads_a_pdf(cli, tmp_path):
    (tmp_path / "a.pdf").write_bytes(pdf("The vol-\ncano erupted."))
    assert json.loads(cli("tag", tmp_path / "a.pdf", "--json").out)[0]["key"].startswith("volcano%")
