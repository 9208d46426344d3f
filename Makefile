PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
TORCH := torch==2.13.0
TABLE := out/quickstart
# A file's tests stay in one process, since they share built tables.
PYTEST = OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile

.PHONY: quickstart test test-fast check api setup release release-inputs release-tables release-scores release-card \
	languages languages-scores

quickstart: setup
	$(BIN)/builder build $(TABLE) --recipe quickstart
	$(BIN)/staticlookup similar bank --table $(TABLE)
	$(BIN)/staticlookup senses bank --table $(TABLE)

test: setup
	$(PYTEST)

test-fast: setup
	$(PYTEST) -m "not model"

api: setup
	$(BIN)/python scripts/write_api_reference.py

check: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

setup: $(VENV)/installed
	$(BIN)/python scripts/fetch_wordnet.py

# On Linux the default torch brings gigabytes of CUDA, so without a GPU a CPU build is tried first.
$(VENV)/installed: pyproject.toml builder/pyproject.toml languages/pyproject.toml $(wildcard staticlookup/_encode/*.[ch])
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet "pip>=25.1"
	if [ "$$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1; then \
		$(BIN)/pip install --quiet "$(TORCH)+cpu" 2>/dev/null || \
		$(BIN)/pip install --quiet --retries 1 "$(TORCH)" --index-url https://download.pytorch.org/whl/cpu || true; \
	fi
	$(BIN)/pip install --quiet --editable ".[eval,sheets]" --editable builder --editable languages --group dev
	touch $@

# The English table, as CONTRIBUTING.md describes. A stage runs no earlier one, except that the card brings the
# scores up to date.
OUT ?= out/english
WORK ?= $(OUT).work
HELD_OUT ?= $(OUT)-held-out
LEFT_OUT ?= all
COMPACT ?= $(OUT)-compact
CORPUS ?= out/corpus
INPUTS ?= out/inputs
NLTK_DATA ?= out/nltk_data
RECIPE ?= builder/staticlookup_builder/recipes/english.toml
CARD ?= dataset_card.md

# Emptying WNSEARCHDIR makes the builder take NLTK's WordNet, which has Princeton's offsets.
WITH_NLTK = NLTK_DATA="$(NLTK_DATA)" WNSEARCHDIR=
BUILDER = $(WITH_NLTK) $(BIN)/builder
# The recipe's steps but for the antonyms, which must follow the join.
DISTIL = $(BUILDER) build --recipe $(RECIPE) --work $(WORK) --corpus "$(CORPUS)/enwiki-2015-*.txt.xz" \
	--vocab $(INPUTS)/vocab.txt --set word_counts=$(INPUTS)/word-counts.tsv --set glossary=$(INPUTS)/glossary.tsv \
	--set 'steps=["relatives:mentions=1.1","hypernyms:word-weight=0","weigh"]' --set dtype=float16
JOIN = --step join:$(INPUTS)/explosion,weight=0.35,overrule=0.6,add=none --step join:$(INPUTS)/glove,weight=0.425,add=none
ANTONYMS = --step counter-fit:synonyms=none,antonyms=wordnet-opposites,post=linear,rho=0,delta=0.75
WITHHOLD = --step respell:$(INPUTS)/respellings.tsv --step withhold:$(INPUTS)/offensive.txt
SHRINK = --dimensions 256 --dtype int4

WORD_TASKS = simlex ws353 men simverb rw google things-rsa
score = $(BIN)/staticlookup eval $(1) --unknown lookup --json >$@.partial && mv $@.partial $@
SCORES = $(patsubst %,$(OUT)%.scores.json,-full -held-out -compact -compact-held-out -distilled -explosion -glove -word2vec)
card = $(BUILDER) card $(1) --licence cc-by-sa-4.0 --notes $(OUT).notes.md \
	--beside "distilled only, held out=$(OUT)-distilled.scores.json" --beside "Explosion alone=$(OUT)-explosion.scores.json" \
	--beside "GloVe alone=$(OUT)-glove.scores.json" --beside "word2vec sample=$(OUT)-word2vec.scores.json"

release: setup
	$(BIN)/pip install --quiet --group release
	$(MAKE) release-inputs
	$(MAKE) release-tables
	$(MAKE) release-card
	@echo "To publish the table: $(BIN)/builder publish $(OUT) OWNER/NAME --tag TAG"

release-inputs:
	$(WITH_NLTK) $(BIN)/python -m staticlookup_builder.release.fetch "$(CORPUS)"
	test -f $(INPUTS)/sentences.txt || $(WITH_NLTK) $(BIN)/python -m staticlookup_builder.release.english "$(INPUTS)" "$(CORPUS)"

release-tables: $(OUT).built $(HELD_OUT)-compact/manifest.json $(HELD_OUT)-distilled/manifest.json

$(HELD_OUT)-base/manifest.json: $(RECIPE)
	$(DISTIL) $(@D) --set without=$(LEFT_OUT)

# After the other, since the two share a work folder.
$(OUT)-base/manifest.json: $(RECIPE) | $(HELD_OUT)-base/manifest.json
	$(DISTIL) $(@D)

$(HELD_OUT)/manifest.json: $(HELD_OUT)-base/manifest.json
	$(BUILDER) refine $(<D) $(@D) $(JOIN) $(ANTONYMS),without=$(LEFT_OUT) $(WITHHOLD)

$(OUT)/manifest.json: $(OUT)-base/manifest.json
	$(BUILDER) refine $(<D) $(@D) $(JOIN) $(ANTONYMS) $(WITHHOLD)

$(HELD_OUT)-distilled/manifest.json: $(HELD_OUT)-base/manifest.json
	$(BUILDER) refine $(<D) $(@D) $(ANTONYMS),without=$(LEFT_OUT)

$(HELD_OUT)-compact/manifest.json: $(HELD_OUT)/manifest.json
	$(BUILDER) compact $(<D) $(@D) $(SHRINK)

$(OUT)-small/manifest.json: $(OUT)/manifest.json
	$(BUILDER) compact $(<D) $(@D) $(SHRINK)

$(OUT).built: $(OUT)-small/manifest.json
	$(BUILDER) refine $(<D) $(COMPACT) --dtype int4 --step sentence-rows:$(INPUTS)/sentences.txt,work=$(WORK)-sentences
	touch $@

release-scores: $(SCORES)

$(OUT)-full.scores.json: $(OUT)/manifest.json
	$(call score,headline bias --table $(<D))

$(OUT)-compact.scores.json: $(OUT).built
	$(call score,headline bias --table $(COMPACT))

$(OUT)-held-out.scores.json: $(HELD_OUT)/manifest.json
	$(call score,$(WORD_TASKS) --table $(<D))

$(OUT)-compact-held-out.scores.json: $(HELD_OUT)-compact/manifest.json
	$(call score,$(WORD_TASKS) --table $(<D))

$(OUT)-distilled.scores.json: $(HELD_OUT)-distilled/manifest.json
	$(call score,$(WORD_TASKS) --table $(<D))

$(OUT)-explosion.scores.json $(OUT)-glove.scores.json: $(OUT)-%.scores.json:
	$(call score,$(WORD_TASKS) --table $(INPUTS)/$*)

$(OUT)-word2vec.scores.json:
	$(BIN)/staticlookup eval bias --json --table "$(NLTK_DATA)/models/word2vec_sample/pruned.word2vec.txt" >$@.partial
	mv $@.partial $@

release-card: $(SCORES)
	{ cat builder/staticlookup_builder/release/caveats.md staticlookup/_licences/CREDITS.md; printf '\n```text\n'; \
		cat staticlookup/_licences/Unicode-3.0.txt; echo '```'; } >$(OUT).notes.md
	$(call card,$(COMPACT)) --scores $(OUT)-compact.scores.json --held-out $(OUT)-compact-held-out.scores.json
	$(call card,$(OUT)) --scores $(OUT)-full.scores.json --held-out $(OUT)-held-out.scores.json
	cp $(OUT)/README.md $(CARD)

# The other languages, as docs/languages.md describes. The second target needs `release-inputs` to have run.
LANGUAGES ?= languages/staticlookup_languages
# A held-out table of their own, since `all` does not stand for Multi-SimLex.
UNSEEN = $(OUT)-multisimlex-held-out
MAKE_LANGUAGES = $(WITH_NLTK) $(BIN)/python -m staticlookup_builder.release.languages --downloads $(INPUTS)/downloads --work $(OUT)-languages.work
SCORE_LANGUAGES = $(WITH_NLTK) $(BIN)/python -m benchmarks.languages --work $(OUT)-languages.work

languages: setup
	$(BIN)/pip install --quiet --group languages
	$(MAKE_LANGUAGES) $(LANGUAGES)

languages-scores:
	$(BIN)/pip install --quiet --group languages
	$(MAKE) $(UNSEEN)-compact/manifest.json HELD_OUT=$(UNSEEN) LEFT_OUT=all+multisimlex-en
	$(MAKE_LANGUAGES) $(UNSEEN)-languages es fr zh --table $(UNSEEN)-compact
	$(SCORE_LANGUAGES) similarity --table $(UNSEEN)-compact --languages $(UNSEEN)-languages
	$(SCORE_LANGUAGES)
