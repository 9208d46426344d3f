"""WordNet 3.0's hypernyms, for a table that has its offsets but no column of hypernyms."""

from functools import cache
from pathlib import Path

import numpy as np

from staticlookup._maths.linalg import Array
from staticlookup._store.read import StoredPart
from staticlookup._store.tensors import map_file, view_tensors

# For the nouns, `n`, and the verbs, `v`, two rows of offsets: each link's hyponym, and its hypernym.
LINKS = Path(__file__).with_name("wordnet-3.0-hypernyms.safetensors")


def linked_synsets(synsets: StoredPart, position: int, *, upwards: bool) -> tuple[str, ...]:
    """The names of the table's synsets that are one link above or below."""
    offsets, pos = synsets.numbers("offset"), synsets.keys[position][-5:-2]
    if offsets is None or synsets.table.manifest.wordnet_version != "3.0" or pos not in (".n.", ".v."):
        return ()
    own, other = _links()[pos[1]][:: 1 if upwards else -1]
    rows = np.flatnonzero(np.isin(offsets, other[own == offsets[position]]))
    # A noun and a verb may have one offset.
    return tuple(name for row in rows.tolist() if (name := synsets.keys[row])[-5:-2] == pos)


@cache
def _links() -> dict[str, Array]:
    return view_tensors(map_file(LINKS), LINKS)
