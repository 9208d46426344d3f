"""What the pages say of running text: its senses in place."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from staticlookup import InputError, ScoredSense, Table, Tag
from staticlookup._text.pipeline import ENGLISH

LONGEST_TEXT = 10_000
_OTHERS, _LEAST_SCORE = 4, 0.005
_REACH = 400  # characters, so that a text without stops costs no more than any other
_CUE_WORDS = 3
_PUNCTUATION = re.compile(r"[.,;:!?)\]\"”’]*")
_EMPTY_START = re.compile(r"^(?:\(.*?\) )?(?:any of \w+ |an? |the |any )?")


@dataclass(frozen=True)
class TaggedWord:
    """A tag between the text `before` it and the punctuation `after` it. Its senses are those of the `word`,
    the `cue` hints at the one chosen, and `others` are the next likeliest."""

    before: str
    tag: Tag
    after: str
    word: str
    cue: str
    others: list[ScoredSense]


@dataclass(frozen=True)
class TaggedText:
    words: list[TaggedWord]
    rest: str

    @property
    def credits(self) -> list[str]:
        return sorted({sense.source for each in self.words for sense in (each.tag.sense, *each.others) if sense.source})

    def sheet(self) -> Iterator[Sequence[object]]:
        yield "start", "end", "text", "rank", "key", "synset", "pos", "score", "gloss", "source"
        for each in self.words:
            place = (each.tag.start, each.tag.end, each.tag.text)
            for rank, sense in enumerate([each.tag.sense, *each.others], 1):
                yield *place, rank, sense.key, sense.synset, sense.pos, round(sense.score, 4), sense.gloss, sense.source


def check_length(text: str) -> None:
    if len(text) > LONGEST_TEXT:
        raise InputError(
            f"the text has {len(text):,} characters, and the page takes {LONGEST_TEXT:,}; paste a part of it, or run "
            "`staticlookup tag FILE` on the whole"
        )


def tag_text(table: Table, text: str) -> TaggedText:
    check_length(text)
    tags, words, end = table.tag(text), [], 0
    cue_of = cache(partial(_cue, table))
    limits = [*(tag.start for tag in tags[1:]), len(text)]
    for tag, context, limit in zip(tags, _contexts(text, tags), limits, strict=False):
        after = _PUNCTUATION.findall(text, tag.end, min(limit, tag.end + 3))[0]
        word, cue = _word_of(table, tag), cue_of(_lemma(tag.sense), tag.sense.synset, tag.sense.gloss)
        words.append(TaggedWord(text[end : tag.start], tag, after, word, cue, _others(table, tag, word, context)))
        end = tag.end + len(after)
    return TaggedText(words, text[end:])


def _contexts(text: str, tags: list[Tag]) -> Iterator[str]:
    """Gives each tag's sentence, short of the word's other uses, since `disambiguate` would judge them as one."""
    starts = [0, *(tokens[0].start for tokens in ENGLISH.sentence_tokens(text)), len(text)]
    uses: dict[str, list[Tag]] = {}
    for tag in tags:
        uses.setdefault(_lemma(tag.sense), []).append(tag)
    for tag in tags:
        start, end = starts[bisect_right(starts, tag.start) - 1], starts[bisect_right(starts, tag.end - 1)]
        same = uses[_lemma(tag.sense)]
        start = max(start, tag.start - _REACH, *(each.end for each in same if each.end <= tag.start))
        end = min(end, tag.end + _REACH, *(each.start for each in same if each.start >= tag.end))
        yield text[start:end]


def _word_of(table: Table, tag: Tag) -> str:
    """A tag of several words may be a phrase with others inside it, or a word that a line's end has broken."""
    if len(parts := tag.text.split()) == 1 or table.senses_of(" ".join(parts)):
        return " ".join(parts)
    return _lemma(tag.sense).replace("_", " ")


def _others(table: Table, tag: Tag, word: str, context: str) -> list[ScoredSense]:
    """The other senses share at most what the tag's own score leaves."""
    if (left := 1 - tag.sense.score) < _LEAST_SCORE:
        return []
    others = [sense for sense in table.disambiguate(word, context) if sense.key != tag.sense.key]
    scale = left / max(left, sum(sense.score for sense in others))
    scaled = (replace(sense, score=min(scale * sense.score, tag.sense.score)) for sense in others[:_OTHERS])
    return [sense for sense in scaled if sense.score >= _LEAST_SCORE]


def _lemma(sense: ScoredSense) -> str:
    return sense.key.rpartition("%")[0] or sense.key


def _cue(table: Table, lemma: str, name: str | None, gloss: str) -> str:
    """Gives a synonym, or else what it is a kind of, or else the start of its gloss."""
    if name and "synset" in table.levels:
        synset = table.synset(name)
        for each in (synset, *map(table.synset, synset.hypernyms[:1])):
            if names := [other for other in each.lemmas if other.lower().replace(" ", "_") != lemma]:
                return names[0].replace("_", " ")
    words = _EMPTY_START.sub("", gloss).split()
    return " ".join(words[:_CUE_WORDS]) + "…" * (len(words) > _CUE_WORDS)
