"""Figure 6.9: an object as its word, its concept, its sense and its synset, from as many contexts each."""

from itertools import islice

import numpy as np

import staticlookup
from staticlookup._arrays import Array
from staticlookup.evaluate._tasks import Things
from staticlookup_builder.runtime.ragged import Ragged, pack_lines
from staticlookup_builder.runtime.work import Tensors, WorkFolder, digest
from staticlookup_builder.study.design import FEW_CONTEXTS
from staticlookup_builder.study.thesis.contexts import Occurrences
from staticlookup_builder.study.thesis.keys import Keys

LEVELS = ("word", "concept", "sense", "synset")


def level_links(things: Things, keys: Keys, found: Occurrences, work: WorkFolder) -> tuple[Array, Array]:
    """Occurrences, and the row that each counts towards: the objects at each of `LEVELS` in turn.

    The thesis tags senses with ARES, a tagger apart from the model studied. Here that is the bundled table.
    """
    table, spans = staticlookup.load("bundled"), found.spans
    of_key = Ragged.grouped(found.key, np.arange(len(found.key)), len(keys.names))

    def likeliest(occurrence: int) -> tuple[str, str | None]:
        text = spans.texts[spans.text[occurrence]]
        word = text[spans.start[occurrence] : spans.end[occurrence]]
        senses = table.disambiguate(word, text)
        return (senses[0].key, senses[0].synset) if senses else ("", "")

    def link() -> Tensors:
        links = []
        for number in np.flatnonzero(list(map(bool, things.sense_keys))):
            word, concept = (of_key.expand(each[[number]])[1].tolist() for each in (keys.words, keys.concepts))
            sense, synset = [], []
            for occurrence in concept:
                key, name = likeliest(occurrence)
                sense += [occurrence] * (key == things.sense_keys[number])
                synset += [occurrence] * (name == things.synsets[number])
                if len(sense) == FEW_CONTEXTS:
                    break
            for level, own in enumerate((word, concept, sense, synset)):
                links += [(each, level * len(things.ids) + number) for each in islice(own, min(len(word), len(sense)))]
        return {"links": np.array(links, np.int64).reshape(-1, 2)}

    identity = table.digest, pack_lines(spans.texts), spans.text, spans.start, found.key, keys.words, keys.concepts
    occurrences, rows = work.cached(f"levels-{digest(*identity)}", link)["links"].T
    return occurrences, rows
