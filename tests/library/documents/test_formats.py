"""Web pages, Markdown, notebooks, mail and JSON: the text is what a person reads."""

import base64
import json
import random
import re
import textwrap
from email.message import EmailMessage

import pytest

PICTURE = base64.b64encode(random.Random(0).randbytes(3001)).decode()
WRAPPED = textwrap.fill(PICTURE, 76, break_on_hyphens=False)
BODY = "The dentist moved my appointment to Friday. Café at 5?"


@pytest.mark.parametrize(
    "ruby",
    [
        "<ruby>病<rt>びょう</rt>院<rt>いん</rt></ruby>",
        "<ruby>病院<rp>(</rp><rt>びょういん</rt><rp>)</rp></ruby>",
        "<RUBY><rb>病<rb>院<rp>(<rt>びょう<rt>いん<rp>)</RUBY>",
        "<ruby>病<rt><b>びょう</b></ruby><ruby>院<rtc><rt>いん</rt>in</rtc></ruby>",
        "\n<ruby>\n  病 <rp>(</rp><rt>びょう</rt><rp>)</rp> 院 <rt>いん</rt>\n</ruby>",
    ],
)
def test_ruby_gives_its_base_text(read, ruby):
    assert read("a.html", f"<p>私は{ruby}へ行く。<p>次").texts == ["私は病院へ行く。\n\n次"]


def test_ruby_in_markdown_and_over_spaced_words(read_folder):
    files = {
        "a.md": "<ruby>病院<rp>(</rp><rt>びょういん</rt><rp>)</rp></ruby>へ",
        "b.html": "<ruby>New York<rt>NY</ruby> is",
    }
    assert read_folder(files)[0] == {"a.md": "病院へ", "b.html": "New York is"}


@pytest.mark.parametrize("options", [(), ("--encoding=cp1252",)])
def test_each_page_is_read_as_it_declares(read_folder, options):
    old = '<META content="text/html; charset={}" HTTP-EQUIV="Content-Type">'
    pages = {
        "gbk.html": ('<meta charset="gbk">', "医院", "gbk"),
        "wider.html": ("<meta charset=gb2312>", "朱镕基", "gbk"),
        "japanese.htm": (old.format("Shift_JIS"), "病院①", "cp932"),
        "korean.html": (old.format("ks_c_5601-1987"), "똠방 병원", "cp949"),
        "latin.html": (old.format("ISO-8859-1"), "“café”", "cp1252"),
        "russian.xhtml": ('<?xml version="1.0" encoding="koi8-r"?>', "больница", "koi8-r"),
        "no suffix": ("<!DOCTYPE html><meta charset='big5'>", "醫生", "big5"),
        "comment.html": ('<!-- <meta charset="gbk"> --><meta charset="euc-jp">', "病院", "euc-jp"),
        "about.html": ('<meta name="a" content="charset=gbk"><meta charset="koi8-r">', "больница", "koi8-r"),
        "saved again.html": ('<meta charset="iso-8859-1">', "医生在医院", "utf-8"),
        "marked.html": ('<!doctype html><meta charset="gbk">', "医生", "utf-16"),
        "unknown.html": ('<meta charset="klingon">', "café", "utf-8"),
    }
    files = {name: f"{head}<p>{text}".encode(codec) for name, (head, text, codec) in pages.items()}
    expected = {name: text for name, (_, text, _) in pages.items()}
    assert read_folder(files | {"a.txt": "医生"}, *options) == (expected | {"a.txt": "医生"}, "")


@pytest.mark.parametrize(
    ("link", "data"),
    [
        ("![pot]({})", f"data:image/png;base64,{PICTURE}"),
        ('![pot]({} "A pot")', f"DATA:image/png;charset=utf-8;BASE64,{PICTURE}"),
        ("\n[pot]: {}\n", f"data:image/png;base64,{PICTURE}"),
        ("\n[pot]: <{}>\n", f"data:;base64,{PICTURE.replace('+', '%2B')}"),
        ('<img src="{}" alt="pot">', f"data:image/png;base64,{WRAPPED}"),
        ("<p style='background: url({})'>", "data:image/gif;base64,R0lGODlh"),
        ("![pot]({})", "data:image/svg+xml,%3Csvg transform='scale(2)' %3E%3C/svg%3E"),
        ('<img src="{}">', "data:image/svg+xml;utf8,<svg width='2'><path d='M0 0'/></svg>"),
        ("{}", '<svg width="2">\n<path d="M0 0"/></svg>'),
        ("\n{}\n", WRAPPED),
        ('image: "{}"', PICTURE),
    ],
    ids=lambda value: value[:20],
)
def test_embedded_data_is_not_text(read_folder, link, data):
    note = f"Leek soup {link} needs salt"
    files = {"a.md": note.format(data), "b.json": json.dumps([note.format(data)])}
    assert read_folder(files)[0] == dict.fromkeys(files, note.format(""))


def test_what_only_looks_like_data_stays(read):
    texts = ["The data: none, metadata:a/b,c and data:1,2", "ACGT" * 200, "3fa9" * 200, "An <svg> ends with </svg>"]
    assert read("a.txt", "\n".join(texts)).texts == texts


def test_a_notebook_is_its_prose_and_code(read, read_folder):
    cells = [
        {"cell_type": "markdown", "source": ["# Rain\n", "雨"], "attachments": {"a.png": {"image/png": PICTURE}}},
        {"cell_type": "code", "source": "plot(rain)", "outputs": [{"data": {"text/plain": "<Figure>"}}]},
        {"cell_type": "code", "source": []},
    ]
    new = json.dumps({"metadata": {"kernelspec": {"name": "python3"}}, "cells": cells, "nbformat": 4}, indent=1)
    old = json.dumps({"worksheets": [{"cells": [cells[0], {"cell_type": "code", "input": ["plot(rain)"]}]}]})
    assert read("a.ipynb", new).texts == ["# Rain\n雨\n\nplot(rain)"]
    assert list(read_folder({"b.ipynb": old})[0].values()) == ["# Rain\n雨\n\nplot(rain)"] * 2


def mail(subject="Zähne", body=BODY, **how):
    message = EmailMessage()
    message["From"], message["Subject"] = "a@example.org", subject
    message.set_content(body, **how)
    return message


def test_mail_is_its_decoded_subject_and_body(read_folder):
    both, attached = mail(cte="base64"), mail()
    both.add_alternative(f"<p>{BODY}</p>", subtype="html")
    attached.add_attachment(base64.b64decode(PICTURE), "image", "png", filename="a.png")
    stub = mail(body="See https://example.org/a/long/address/of/this/message/on/the/web/0123456789")
    stub.add_alternative(f"<style>p {{}}</style><p>{BODY}", subtype="html")
    files = {
        "base64.eml": bytes(mail(cte="base64")),
        "windows.EML": b"\xef\xbb\xbf" + bytes(mail(cte="quoted-printable", charset="latin-1")).replace(b"\n", b"\r\n"),
        "page.eml": bytes(mail(body=f"<html><p>{BODY}", subtype="html", charset="cp1252", cte="base64")),
        "wide.eml": b"Subject: Z\xc3\xa4hne\nContent-Type: text/plain; charset=utf-16be\n"
        b"Content-Transfer-Encoding: base64\n\n" + base64.encodebytes(BODY.encode("utf-16be")),
        "padded.eml": bytes(mail(cte="base64")).replace(b": base64", b": Base64 "),
        "unparted.eml": f"Subject: Zähne\nContent-Type: multipart/mixed; boundary=lost\n\n{BODY}",
        "both.eml": bytes(both),
        "attached.eml": bytes(attached),
        "stub.eml": bytes(stub),
        "undeclared.eml": f"Subject: Zähne\n\n{BODY}",
        "cur/1700000000.M1": b"Return-Path: <a@example.org>\n" + bytes(mail(cte="base64")),
    }
    assert read_folder(files) == (dict.fromkeys(files, f"Zähne\n\n{BODY}"), "")


def test_mail_holds_what_it_forwards_and_its_attached_texts(read):
    outer = mail("Fwd", "See below")
    outer.add_attachment(mail(body="朱镕基", charset="gbk"))
    outer.add_attachment("Bring the card", filename="list.txt")
    content = bytes(outer).replace(b'"gbk"', b'"gb2312"')
    assert read("a.eml", content).texts == ["Fwd\n\nSee below\n\nZähne\n\n朱镕基\n\nBring the card"]


def test_a_mailbox_gives_a_text_to_a_message(read_folder):
    envelope = "From a@example.org Thu Jan  1 00:00:00 2026\n"
    box = f"{envelope}Subject: One\n\n>From here\n\n{envelope}{mail(cte='base64')}"
    assert read_folder({"Inbox": box})[0] == {"Inbox:1": "One\n\nFrom here", "Inbox:6": f"Zähne\n\n{BODY}"}


def test_json_in_a_folder_is_its_values(read_folder):
    files = {
        "a.json": json.dumps({"text": "医生在医院工作"}),
        "b.jsonl": json.dumps({"text": "café", "done": True}) + "\n\n" + json.dumps({"price": 1.5, "note": None}),
        "c.JSON": json.dumps({"faq": [{"Où est-il ?": "ici"}], "image": PICTURE, "z": "end"}, indent=2).encode(
            "utf-16"
        ),
        "d.geojson": json.dumps([{"name": "Zürich"}]),
        "e.txt": '{"quoted"} is no JSON',
    }
    texts = ["医生在医院工作", "café\n\n1.5", "Où est-il ?\n\nici\n\n\n\nend", "Zürich", files["e.txt"]]
    assert read_folder(files) == (dict(zip(files, texts, strict=True)), "")


def test_files_that_share_only_their_wrapping_are_no_duplicates(cli, tmp_path):
    for name, prose in {
        "a": "Rainfall in the mountains",
        "b": "Wages of bus drivers",
        "c": "Wages of bus drivers",
    }.items():
        notebook = {"cells": [{"source": [f"{prose} by year"]}], "metadata": {"name": f"Python 3 {name}" * 99}}
        (tmp_path / f"{name}.ipynb").write_text(json.dumps(notebook))
        (tmp_path / f"{name}.md").write_text(f"A note on {prose} ![](data:image/png;base64,{PICTURE})")
    groups = json.loads(cli("duplicates", tmp_path, "--json").out)
    names = [[each["source"][len(str(tmp_path)) + 1 :] for each in group] for group in groups]
    assert names == [["b.ipynb", "c.ipynb"], ["b.md", "c.md"]]


def test_damaged_files_are_read_or_named_and_never_stop_the_others(read_folder):
    both = mail(cte="base64")
    both.add_alternative(f"<p>{BODY}</p>", subtype="html")
    both.set_boundary("part")
    samples = {
        "eml": bytes(both),
        "html": '<meta charset="gbk"><![if x]><p><ruby>病<rt>b</rt></ruby>&amp;'.encode("gbk"),
        "ipynb": b'{"cells": [{"source": ["a", "b"]}]}',
        "json": b'{"a": ["b", 1, {"c": "\\u533b\\ud83d\\ude00"}]}',
    }
    dice, files = random.Random(0), {}
    for number in range(400):
        suffix, content = dice.choice(list(samples.items()))
        start = dice.randrange(len(content))
        damage = dice.choice([b"", b"\0", b"\xff", b'"', b"=?", b"[", b"1", b"\n", b";", b"*"])
        files[f"n{number}.{suffix}"] = content[:start] + damage + content[start + dice.choice([0, 1, 6]) :]
    texts, notes = read_folder(files)
    unnamed = [name for name in files if name not in texts and name not in notes]
    empty = re.search(r"left out (\d+) empty", notes)
    assert len(texts) > 100 and len(unnamed) <= (int(empty[1]) if empty else 0)
