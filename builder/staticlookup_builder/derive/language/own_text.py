"""A user's own corpus: which words it has and how often, and some sentences for each."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from staticlookup import InputError
from staticlookup._text import Writing
from staticlookup_builder.corpus.files import read_paragraphs
from staticlookup_builder.corpus.segment import cut_to_length, split_sentences

_FEWEST_USES = 2
_MOST_WORDS = 30_000
_CONTEXTS = 4
_SEGMENTED = ("ja", "ko", "zh")

Use = tuple[str, int, int]  # a sentence, and where the word starts and ends in it


class OwnText:
    def __init__(self, files: Sequence[Path], writing: Writing) -> None:
        self._writing = writing
        counts: Counter[str] = Counter()
        self._uses: dict[str, list[Use]] = defaultdict(list)
        for paragraph in (paragraph for file in files for paragraph in read_paragraphs(file, "text")):
            for sentence in (part for whole in split_sentences(paragraph) for part in cut_to_length(whole)):
                for start, end in self._spans(sentence):
                    counts[form := writing.lower(writing.normal(sentence[start:end]))] += 1
                    if _FEWEST_USES <= counts[form] < _FEWEST_USES + _CONTEXTS:
                        self._uses[writing.fold(form)].append((sentence, start, end))
        if files and not self._uses:
            raise InputError(f"the corpus {files[0]} has no word that occurs twice")
        total = counts.total()
        self.shares = {form: n / total for form, n in counts.most_common(_MOST_WORDS) if n >= _FEWEST_USES}

    def uses(self, word: str) -> list[Use]:
        return self._uses.get(self._writing.fold(word), [])

    def _spans(self, sentence: str) -> Iterator[tuple[int, int]]:
        for token in self._writing.tokens(sentence):
            if self._writing.code in _SEGMENTED and self._writing.is_run(token.text):
                from wordfreq import lossy_tokenize

                start = token.start
                for word in lossy_tokenize(token.text, self._writing.code):
                    yield start, (start := min(start + len(word), token.end))
            elif token.text[0].isalpha():
                yield token.start, token.end
