name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  run:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        # The oldest and the newest in the classifiers of pyproject.toml.
        python: ["3.11", "3.14"]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Keep the models that the tests download
        uses: actions/cache@v5
        with:
          path: ~/.cache/huggingface/hub
          key: models-${{ hashFiles('tests/builder/**/*.py') }}
          restore-keys: models-
      - run: .ci/run

  systems:
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Make an environment
        run: |
          python -m venv "$RUNNER_TEMP/venv"
          echo "$RUNNER_TEMP/venv/${{ runner.os == 'Windows' && 'Scripts' || 'bin' }}" >>"$GITHUB_PATH"
      - name: Install and try each package as its users do
        run: |
          cd "$(mktemp -d)"
          python -m pip install "$GITHUB_WORKSPACE"
          python -I "$GITHUB_WORKSPACE/.ci/try_library.py"
          python -I "$GITHUB_WORKSPACE/.ci/try_bundled.py"
          python -m pip install "$GITHUB_WORKSPACE/languages"
          python -I "$GITHUB_WORKSPACE/.ci/try_languages.py"
          python -m pip install "$GITHUB_WORKSPACE/builder"
          python -I "$GITHUB_WORKSPACE/.ci/try_builder.py"
      - name: Install for the tests
        run: |
          python -m pip install "pip>=25.1"
          python -m pip install --editable ".[eval,sheets]" --editable builder --editable languages --group dev
          python scripts/fetch_wordnet.py
      - name: Test
        env:
          PYTHONUTF8: "1"  # for the tests' own files
        run: |
          pytest -m "not model" tests/library/{cli,encode,files,languages,lookup,maths,sources/vector_files,tagging,text}
          pytest tests/promises tests/platforms tests/builder/runtime/test_processes.py
      # Some of these replace files that are open, which Windows forbids. On macOS, FAISS is used only without torch.
      - name: Test the rest of the library's core
        if: runner.os != 'Windows'
        run: |
          python -m pip uninstall --yes torch
          pytest -m "not model" tests/library/{documents,search,sources,store,test_edit.py,test_table.py}

  lowest:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        part: [library, builder, mteb]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python -m pip install uv
      - run: .ci/check-lowest ${{ matrix.part }}
        env:
          UV_TORCH_BACKEND: cpu
