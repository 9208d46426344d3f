PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
TORCH := torch==2.13.0
TABLE := out/quickstart

.PHONY: quickstart test check setup

quickstart: setup
	$(BIN)/builder build $(TABLE) --recipe quickstart
	$(BIN)/staticlookup similar bank --table $(TABLE)
	$(BIN)/staticlookup senses bank --table $(TABLE)

test: setup
	$(BIN)/pytest

check: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

setup: $(VENV)/installed
	$(BIN)/python scripts/fetch_wordnet.py

# On Linux the default torch brings gigabytes of CUDA, so without a GPU a CPU build is tried first.
$(VENV)/installed: pyproject.toml builder/pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet "pip>=25.1"
	if [ "$$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1; then \
		$(BIN)/pip install --quiet "$(TORCH)+cpu" 2>/dev/null || \
		$(BIN)/pip install --quiet --retries 1 "$(TORCH)" --index-url https://download.pytorch.org/whl/cpu || true; \
	fi
	$(BIN)/pip install --quiet --editable ".[eval]" --editable builder --group dev
	touch $@
