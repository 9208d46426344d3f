"""Every result in chapter 6 of Hansen 2022, and the score of ours that answers it."""

from typing import NamedTuple

from reproductions.thesis_runs import INT8, LOOK_UPS, MODELS, RETRAINING, Cell, Run

BASE, LARGE, GPT2, MEDIUM, SBERT, SROBERTA = MODELS
DEPTHS = dict(zip(MODELS, (12, 24, 12, 24, 12, 6), strict=True))

# What under an hour of one core affords. A paragraph costs five times as many tokens as a window.
WINDOWS = {
    BASE: Run(BASE, "window", 10, INT8, levels=True),
    LARGE: Run(LARGE, "window", 1, INT8),
    GPT2: Run(GPT2, "window", 3, "fp32"),
    MEDIUM: Run(MEDIUM, "window", 1, "fp32"),
    SBERT: Run(SBERT, "window", 3, INT8),
    SROBERTA: Run(SROBERTA, "window", 2, INT8),
}
LAYER_ZERO = {model: Run(model, "paragraph", 10, LOOK_UPS) for model in (GPT2, MEDIUM)}

# By task and model, each layer's score: first from one context, then from the mean of all.
PUBLISHED = {
    "simlex": {
        BASE: ({0: 0.50, 11: 0.29}, {}),
        LARGE: ({0: 0.51, 24: 0.29}, {19: 0.58}),
        GPT2: ({0: 0.20, 3: 0.44, 12: 0.0}, {0: 0.46}),
        MEDIUM: ({24: 0.04}, {12: 0.55}),
        SBERT: ({2: 0.53, 12: 0.23}, {8: 0.65}),
        SROBERTA: ({}, {6: 0.62}),
    },
    "ws353": {
        BASE: ({0: 0.66, 11: 0.37}, {}),
        LARGE: ({2: 0.69, 23: 0.40}, {6: 0.73}),
        GPT2: ({0: 0.30, 5: 0.55, 12: 0.12}, {1: 0.67, 12: 0.29}),
        MEDIUM: ({0: 0.62, 24: 0.11}, {0: 0.70, 24: 0.31}),
        SBERT: ({1: 0.66, 12: 0.36}, {"best": 0.70}),
        SROBERTA: ({1: 0.67, 3: 0.56, 6: 0.61}, {"best": 0.72}),
    },
    "things": {
        BASE: ({1: 0.16, 11: 0.12}, {0: 0.15, 10: 0.25}),
        LARGE: ({6: 0.18, 23: 0.08}, {2: 0.14, 21: 0.25}),
        GPT2: ({0: 0.03, 8: 0.12}, {11: 0.22, 12: 0.08}),
        MEDIUM: ({15: 0.12, 24: 0.03}, {23: 0.25, 24: 0.06}),
        SBERT: ({11: 0.19, 12: 0.10}, {0: 0.15, 11: 0.27}),
        SROBERTA: ({4: 0.08, 6: 0.23}, {4: 0.12, 6: 0.23}),
    },
    "reweighted": {BASE: ({}, {0: 0.25, 11: 0.58}), GPT2: ({}, {0: 0.30, 11: 0.58})},
}
WORD2VEC = {"simlex": 0.44, "ws353": 0.69, "things": 0.37, "reweighted": 0.59}
TABLE_6_4 = {
    None: (0.29, 0.64, 0.15, 0.24),
    BASE: (0.28, 0.62, 0.18, 0.24),
    LARGE: (0.32, 0.63, 0.28, 0.26),
    GPT2: (0.15, 0.20, 0.04, 0.04),
    MEDIUM: (0.10, 0.11, 0.02, 0.02),
}
_NO_FILE = "Needs the published vectors, which we lack"
_TOO_FEW = "Needs over 50 contexts a word"
NOT_RUN = (
    ("GloVe: SimLex, WS-353, THINGS", "0.37, 0.60, 0.29", _NO_FILE),
    ("GloVe: C1, C2, R2, C3", "0.25, 0.55, 0.09, 0.20", _NO_FILE),
    ("DeConf: SimLex, WS-353, THINGS, reweighted", "0.45, 0.65, 0.46, 0.72", _NO_FILE),
    ("DeConf: C1, C2, R2, C3", "0.32, 0.70, 0.24, 0.27", _NO_FILE),
    ("Scores level off (Figures 6.3, 6.7 and 6.11)", "at 10 to 100 contexts", _TOO_FEW),
    ("Levels, on homonyms alone", "not significant", "The thesis gives no figure"),
    ("Losses, and single pairs and dimensions (Figures 6.15, 6.17, 6.19; Table 6.3)", "", "Details of one fit each"),
)


class Claim(NamedTuple):
    """`published` is a figure, or the sign of `cell` less `less`. An experiment of ours has none."""

    name: str
    published: float | str
    cell: Cell
    less: Cell | None = None

    @property
    def cells(self):
        return [self.cell, self.less] if self.less else [self.cell]


class Claims:
    """With `paragraphs`, each model reads that many whole, in full precision."""

    def __init__(self, paragraphs=None):
        self.runs, self.layer_zero = WINDOWS, LAYER_ZERO
        if paragraphs:
            self.runs = {name: Run(name, "paragraph", paragraphs, "fp32", name == BASE) for name in MODELS}
            self.layer_zero = {}

    def sections(self):
        return {
            "SimLex (Figures 6.1 to 6.5)": [*self._by_layer("simlex"), *self._on_pairs("simlex")],
            "WS-353 (Figures 6.6 to 6.8)": [*self._by_layer("ws353"), *self._on_pairs("ws353")],
            "THINGS (Figures 6.9 to 6.14)": [*self._by_layer("things"), *self._on_things()],
            "Fitted to THINGS (Figures 6.16 and 6.18)": [*self._retrained(), *self._by_layer("reweighted")],
            "Dimensions (Table 6.4)": list(self._dimensions()),
            "Categories (Figure 6.20)": list(self._categories()),
        }

    def _cell(self, model, task, layer, contexts=0, variant=""):
        run = self.runs[model]
        return Cell(self.layer_zero.get(model, run) if layer == 0 else run, task, layer, contexts, variant)

    def _by_layer(self, task):
        yield Claim("word2vec", WORD2VEC[task], Cell(None, task))
        for model, (one, many) in PUBLISHED[task].items():
            for name, contexts, scores in (("one context", 1, one), ("averaged", 0, many)):
                for layer, score in scores.items():
                    where = "best layer" if layer == "best" else f"layer {layer}"
                    label = f"{model}, {where}, {name}{', reweighted' * (task == 'reweighted')}"
                    yield Claim(label, score, self._cell(model, task, layer, contexts))

    def _gain(self, name, cell):
        return Claim(f"{name}: averaged less one context", "+", cell, cell._replace(contexts=1))

    def _gains(self, task):
        for model, layer in ((BASE, 11), (GPT2, 0)):
            yield self._gain(f"{model}, layer {layer}", self._cell(model, task, layer))
        for model, layer, other in ((BASE, 11, 0), (GPT2, 11, 1)):
            cell = self._cell(model, task, layer)._replace(beside=other)
            yield self._gain(f"{model}, layer {layer}'s agreement with layer {other}", cell)

    def _on_pairs(self, task):
        yield from self._gains(task)
        if task == "ws353":
            one = self._cell(BASE, task, 11, 1)._replace(beside=0)
            yield Claim("BERT-base, layer 11's agreement with layer 0, one context", "near 0.4", one)
            return
        last = self._cell(GPT2, task, 12)
        yield Claim("GPT-2, layer 12, averaged: mean cosine", "near 1", last._replace(variant="mean cosine"))
        yield Claim("GPT-2, layer 12's agreement with layer 6, averaged", "near 0", last._replace(beside=6))
        yield from self._all_but_the_top(task, "+")

    def _all_but_the_top(self, task, sign):
        plain = {"word2vec": Cell(None, task)} if task == "simlex" else {}
        plain |= {f"{model}, layer 11": self._cell(model, task, 11) for model in (BASE, GPT2)}
        for name, cell in plain.items():
            yield Claim(f"{name}: what all-but-the-top adds", sign, cell._replace(variant="all-but-the-top"), cell)

    def _on_things(self):
        yield from self._gains("things")
        word = self._cell(BASE, "things", 10, 0, "word")
        for level in ("concept", "sense", "synset"):
            yield Claim(f"BERT-base, layer 10: {level} less word", "near 0", word._replace(variant=level), word)
        for name, cosine in (("too alike", 0.72), ("too unlike", 0.25)):
            yield Claim(
                f"BERT-base, layer 12: mean cosine of Table 6.1's pairs, {name}", cosine, self._cell(BASE, name, 12)
            )
        yield Claim("word2vec, all-but-the-top", 0.06, Cell(None, "things", variant="all-but-the-top"))
        yield from self._all_but_the_top("things", "-")
        yield Claim("BERT-base, layer 10: rarer less commoner objects", "near 0", self._cell(BASE, "frequency", 10))

    def _retrained(self):
        for loss in RETRAINING:
            yield Claim(f"BERT-base, layer 12, retrained by `{loss}`", 0.70, self._cell(BASE, loss, 12))

    def _dimensions(self):
        for model, scores in TABLE_6_4.items():
            for name, score in zip(("C1", "C2", "R2", "C3"), scores, strict=True):
                cell = self._cell(model, name, DEPTHS[model]) if model else Cell(None, name)
                yield Claim(f"{model or 'word2vec'}, {name}", score, cell)

    def _categories(self):
        for model in (BASE, LARGE):
            late = self._cell(model, "categories", DEPTHS[model] - 1, 1)
            yield Claim(f"{model}, one context: layer {late.layer} less layer 0", "+", late, late._replace(layer=0))
        last = self._cell(GPT2, "categories", 12, 1)
        yield Claim("GPT-2, one context: layer 12 less layer 6", "-", last, last._replace(layer=6))
        for model, depth in DEPTHS.items():
            yield self._gain(f"{model}, layer {depth - 1}", self._cell(model, "categories", depth - 1))
        yield Claim(
            "word2vec less BERT-base, layer 11", "+", Cell(None, "categories"), self._cell(BASE, "categories", 11)
        )
