PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
TORCH := torch==2.13.0
TABLE := out/quickstart
# A file's tests stay in one process, since they share built tables.
PYTEST = OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile

.PHONY: quickstart test test-fast check api setup release release-inputs release-tables release-scores release-card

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
$(VENV)/installed: pyproject.toml builder/pyproject.toml $(wildcard staticlookup/_sentences/*.[ch])
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet "pip>=25.1"
	if [ "$$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1; then \
		$(BIN)/pip install --quiet "$(TORCH)+cpu" 2>/dev/null || \
		$(BIN)/pip install --quiet --retries 1 "$(TORCH)" --index-url https://download.pytorch.org/whl/cpu || true; \
	fi
	$(BIN)/pip install --quiet --editable ".[eval]" --editable builder --group dev
	touch $@

# The English table, as docs/releasing.md describes. A stage runs no earlier one, except that the card brings the
# scores up to date.
OUT ?= out/english
WORK ?= $(OUT).work
HELD_OUT ?= $(OUT)-held-out
COMPACT ?= $(OUT)-compact
CORPUS ?= out/corpus
NLTK_DATA ?= out/nltk_data
RECIPE ?= builder/staticlookup_builder/recipes/english.toml
CARD ?= dataset_card.md

# Emptying WNSEARCHDIR makes the builder take NLTK's WordNet, which has Princeton's offsets.
BUILD = NLTK_DATA="$(NLTK_DATA)" WNSEARCHDIR= $(BIN)/builder build --recipe $(RECIPE) --work $(WORK) \
	--corpus "$(CORPUS)/enwiki-2015-*.txt.xz"
SCORES = $(addprefix $(OUT),.scores.json -held-out.scores.json -compact.scores.json -word2vec.scores.json)
score = $(BIN)/staticlookup eval $(1) --json >$@.partial && mv $@.partial $@

release: setup
	$(MAKE) release-inputs
	$(MAKE) release-tables
	$(MAKE) release-card
	@echo "To publish the table: $(BIN)/builder publish $(OUT) OWNER/NAME --tag TAG"

release-inputs:
	NLTK_DATA="$(NLTK_DATA)" $(BIN)/python scripts/fetch_release_inputs.py "$(CORPUS)"

release-tables: $(OUT).built

$(OUT).built: $(RECIPE)
	$(BUILD) $(OUT)
	$(BUILD) $(HELD_OUT) --set without=all
	$(BIN)/builder compact $(OUT) $(COMPACT)
	touch $@

release-scores: $(SCORES)

$(OUT).scores.json: $(OUT)/manifest.json
	$(call score,headline bias --unknown lookup --table $(<D))

$(OUT)-held-out.scores.json: $(HELD_OUT)/manifest.json
	$(call score,headline --unknown lookup --table $(<D))

$(OUT)-compact.scores.json: $(COMPACT)/manifest.json
	$(call score,headline bias --unknown lookup --table $(<D))

$(OUT)-word2vec.scores.json:
	$(call score,bias --table "$(NLTK_DATA)/models/word2vec_sample/pruned.word2vec.txt")

release-card: $(SCORES)
	$(BIN)/builder card $(OUT) --licence cc-by-sa-3.0 --notes staticlookup/_licences/CREDITS.md \
		--scores $(OUT).scores.json --held-out $(OUT)-held-out.scores.json \
		--beside "compact form=$(OUT)-compact.scores.json" --beside "word2vec sample=$(OUT)-word2vec.scores.json"
	cp $(OUT)/README.md $(CARD)
