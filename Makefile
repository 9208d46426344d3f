PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
TORCH := torch==2.13.0
TABLE := out/quickstart
OUT ?= out/release
# A file's tests stay in one process, since they share built tables. In their own order, the slow files come first.
PYTEST = OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder

.PHONY: quickstart test test-fast check api setup release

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
$(VENV)/installed: pyproject.toml builder/pyproject.toml languages/pyproject.toml $(wildcard staticlookup/*/*.[ch])
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet "pip>=25.1"
	if [ "$$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1; then \
		$(BIN)/pip install --quiet "$(TORCH)+cpu" 2>/dev/null || \
		$(BIN)/pip install --quiet --retries 1 "$(TORCH)" --index-url https://download.pytorch.org/whl/cpu || true; \
	fi
	$(BIN)/pip install --quiet --editable ".[eval,sheets]" --editable builder --editable languages --group dev
	touch $@

# OUT=FOLDER says where, and ARGS="bundled --dry-run" gives the command more; see docs/building.md.
release: setup
	$(BIN)/pip install --quiet --group release --group languages
	$(BIN)/builder release $(OUT) $(ARGS)
