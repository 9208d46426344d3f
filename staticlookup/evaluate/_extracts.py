"""Data files that are made from the public ones as they are downloaded."""

import csv
import io
import json
import re
import zipfile
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

_RAW_C_COLUMNS = "word,string,Class,sentence1,sentence2,same,ambiguity_type,mean_relatedness,dominance_sentence2"


class _Collection(NamedTuple):
    """Texts and queries by their ids, and judgements: a query's id, a text's id and a gain."""

    texts: dict[str | int, str]
    queries: dict[str | int, str]
    judgements: list[tuple[str | int, str | int, int]]


def extract(name: str, part: str, files: list[bytes]) -> bytes:
    """Makes the file `name` from the downloaded `files`, of which `part` is to be kept."""
    path = PurePosixPath(name)
    if path.parts[0] == "retrieval":
        read = _COLLECTIONS[path.parent.name.partition("-")[0]]
        return _in_beir_layout(read(*(file.decode("utf-8", "replace") for file in files)), path.name).encode()
    if path.name.startswith("raw-c"):
        return _raw_c(part.split(","), *files).encode()
    if path.name.startswith("multisimlex"):
        return _multi_simlex(part, *files).encode()
    return zipfile.ZipFile(io.BytesIO(*files)).read(part)


def _smart_records(text: str, fields: str = "W") -> dict[str | int, str]:
    """The chosen fields of each record in the SMART system's format, by its number. T is a title, and W the words."""
    _, *parts = re.split(r"(?m)^\.I +(\d+)\s*$", text)
    records: dict[str | int, str] = {}
    for number, record in zip(parts[::2], parts[1::2], strict=True):
        _, *marked = re.split(r"(?m)^\.([A-Z])\s*$", record)
        kept = (value for field, value in zip(marked[::2], marked[1::2], strict=True) if field in fields)
        records[int(number)] = " ".join(" ".join(kept).split())
    return records


def _raw_c(words: list[str], whole: bytes) -> str:
    kept = io.StringIO()
    writer = csv.DictWriter(kept, _RAW_C_COLUMNS.split(","), extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    writer.writerows(row for row in _sheet(whole) if row["word"] in words)
    return kept.getvalue()


def _multi_simlex(code: str, pairs: bytes, rated: bytes) -> str:
    """It keeps the words of all its languages in one file, and their ratings in another."""
    ratings = {row["ID"]: row[code] for row in _sheet(rated)}
    rows = ([row["ID"], row[f"{code} 1"], row[f"{code} 2"], row["PoS"], ratings[row["ID"]]] for row in _sheet(pairs))
    return "".join("\t".join(row) + "\n" for row in (["id", "word1", "word2", "pos", "score"], *rows))


def _sheet(content: bytes) -> Iterator[dict[str, str]]:
    return csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline=""))


def _in_beir_layout(collection: _Collection, name: str) -> str:
    """Numbers the texts from 0, and so the queries that have a relevant text among them."""
    texts = {key: number for number, key in enumerate(collection.texts)}
    judged = [(query, texts[text], gain) for query, text, gain in collection.judgements if gain > 0 and text in texts]
    queries = {key: number for number, key in enumerate(dict.fromkeys(query for query, _, _ in judged))}
    if name == "qrels.tsv":
        return "query-id\tcorpus-id\tscore\n" + "".join(f"{queries[q]}\t{text}\t{gain}\n" for q, text, gain in judged)
    listed = [collection.queries[key] for key in queries] if name == "queries.jsonl" else collection.texts.values()
    return "".join(
        json.dumps({"_id": str(i), "text": text}, ensure_ascii=False) + "\n" for i, text in enumerate(listed)
    )


def _smart(texts: str, queries: str, judgements: str) -> _Collection:
    """Medline's judgements have a 0 before the text's number, as TREC's do, and CACM's have none."""
    rows = (list(map(int, line.split()[:3])) for line in judgements.splitlines() if line.strip())
    pairs = sorted({(query, second or third) for query, second, third in rows})
    return _Collection(_smart_records(texts, "TW"), _smart_records(queries), [(*pair, 1) for pair in pairs])


def _dbpedia(texts: str, queries: str, judgements: str) -> _Collection:
    entities, asked = (map(json.loads, each.rstrip().split("\n")) for each in (texts, queries))
    rows = (line.split("\t") for line in judgements.splitlines()[1:])
    return _Collection(
        {each["_id"]: f"{each['title']} {each['text']}".strip() for each in entities},
        {each["_id"]: each["text"] for each in asked},
        [(query, text, int(gain)) for query, text, gain in rows],
    )


def _cosqa(functions: str, queries: str) -> _Collection:
    numbers, asked = json.loads(functions), json.loads(queries)
    return _Collection(
        {numbers[code]: code for code in sorted(numbers, key=numbers.get)},
        {i: each["doc"] for i, each in enumerate(asked)},
        [(i, each["retrieval_idx"], 1) for i, each in enumerate(asked)],
    )


def _xquad(articles: str) -> _Collection:
    paragraphs = [paragraph for article in json.loads(articles)["data"] for paragraph in article["paragraphs"]]
    asked = [(each["question"], i) for i, paragraph in enumerate(paragraphs) for each in paragraph["qas"]]
    return _Collection(
        {i: paragraph["context"] for i, paragraph in enumerate(paragraphs)},
        {i: question for i, (question, _) in enumerate(asked)},
        [(i, paragraph, 1) for i, (_, paragraph) in enumerate(asked)],
    )


_COLLECTIONS: dict[str, Callable[..., _Collection]] = {
    "cacm": _smart,
    "medline": _smart,
    "dbpedia": _dbpedia,
    "cosqa": _cosqa,
    "xquad": _xquad,
}
