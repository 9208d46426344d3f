"""Writes the library's copy of WordNet 3.0's hypernyms. It needs Princeton's own files, such as NLTK has."""

import sys

import numpy as np

from staticlookup._store.hypernyms import LINKS
from staticlookup._store.tensors import save_tensors
from staticlookup_builder.lexicon.wordnet import load_wordnet

wordnet = load_wordnet()
if wordnet.version != "3.0" or not wordnet.has_princeton_offsets:
    sys.exit("this WordNet lacks the offsets of Princeton's 3.0; run `python -m nltk.downloader wordnet`")
links = {"n": [], "v": []}
for synset in wordnet.synsets.values():
    for name in synset.hypernyms:
        links[synset.pos].append((synset.offset, wordnet.synsets[name].offset))
save_tensors(LINKS, {pos: np.array(pairs, np.int32).T for pos, pairs in links.items()})
