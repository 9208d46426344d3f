"""How `bundled_0_2_0/` was written, by the source of commit ed4821f. It is never written again.

python write_bundled_0_2_0.py FOLDER
"""

import json
import pickle
import sys
from pathlib import Path

import numpy as np

import staticlookup
from staticlookup._editing import write_language
from staticlookup.documents import Index

ENGLISH = ["The doctor prescribed an antibiotic.", "The dog barked in the garden.", "They raised the taxes."]
SPANISH = ["El médico recetó un antibiótico.", "El perro ladraba en el jardín.", "Subieron el impuesto."]
WORDS = "el en un médico antibiótico perro jardín impuesto cachorro banco casa rey reina agua comer rojo".split()  # noqa: SIM905

if __name__ == "__main__":
    out, english = Path(sys.argv[1]), staticlookup.load()
    spanish = english.language("es")
    whole, kept = spanish._stored.mixtures, sorted(map(spanish.get_index, WORDS))

    def entries(sizes):
        ends = np.cumsum(sizes, dtype=int)
        return [range(ends[row] - int(sizes[row]), ends[row]) for row in kept]

    terms, senses = entries(whole.sizes), entries(whole.senses)
    mixtures = whole._replace(
        **{name: getattr(whole, name)[kept] for name in ("rarity", "minor", "sizes", "senses")},
        **{name: getattr(whole, name)[[i for own in terms for i in own]] for name in ("rows", "weights")},
        lemmas=np.full(len(kept), -1),
        priors=whole.priors[[i for own in senses for i in own]],
    )
    keys = [spanish.index_to_key[row] for row in kept]
    about = {"language": {"code": "es", "english": english.digest}, "names": True, "corpus_words": 10**9}
    write_language(out / "language", keys, mixtures, english._stored.manifest, about, {})
    own = english.language(out / "language")

    names = [*(("word", key) for key in english), *(("synset", key) for key in english.synsets)]
    recorded = {
        key: {
            "terms": [[*names[whole.rows[i]], int(whole.weights[i])] for i in places],
            "senses": [sense.key for sense in own.senses_of(key)],
        }
        for key, places in zip(keys, terms, strict=True)
    }
    (out / "language.json").write_text(json.dumps(recorded, ensure_ascii=False) + "\n", encoding="utf-8")
    for name, index in {
        "english": Index(ENGLISH),
        "installed": Index(SPANISH, spanish),
        "own": Index(SPANISH, own),
    }.items():
        index.save(out / f"{name}.index")
    (out / "index.pickle").write_bytes(pickle.dumps(Index(ENGLISH), protocol=4))
