# Pushing a tag such as v0.1.0 publishes the three packages to PyPI. CONTRIBUTING.md says how to set that up.
name: Publish

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  # For the links on PyPI's pages.
  STATICLOOKUP_REPOSITORY: ${{ github.server_url }}/${{ github.repository }}

jobs:
  test:
    uses: ./.github/workflows/ci.yml

  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Build the packages, each wheel from its source distribution
        run: |
          python -m pip install build twine
          STATICLOOKUP_PURE=1 python -m build --outdir dist/staticlookup .
          python -m build --outdir dist/staticlookup-builder builder
          python -m build --outdir dist/staticlookup-languages languages
          twine check --strict dist/*/*
      - name: Check that the versions and the pins are the tag's
        run: |
          version=${GITHUB_REF_NAME#v}
          ls "dist/staticlookup/staticlookup-$version.tar.gz"
          ls "dist/staticlookup-builder/staticlookup_builder-$version.tar.gz"
          grep -F "\"staticlookup==$version\"" builder/pyproject.toml
          ls "dist/staticlookup-languages/staticlookup_languages-$version.tar.gz"
          grep -F "\"staticlookup-languages==$version\"" pyproject.toml
      - uses: actions/upload-artifact@v6
        with:
          name: dist
          path: dist/

  # Other systems get the pure wheel, whose `encode` is slower; docs/files.md tells them how to compile.
  compiled:
    strategy:
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: pipx run cibuildwheel --output-dir dist
        env:
          CIBW_BUILD: cp311-manylinux_x86_64 cp311-manylinux_aarch64 cp311-macosx_arm64 cp311-win_amd64
          CIBW_ENVIRONMENT_PASS_LINUX: STATICLOOKUP_REPOSITORY
          CIBW_TEST_COMMAND: python -c "import staticlookup._encode._compiled, staticlookup._search._int4, staticlookup._search._texts"
      - uses: actions/upload-artifact@v6
        with:
          name: compiled-${{ matrix.os }}
          path: dist/

  # The library goes first, since the builder cannot be installed without it.
  library:
    needs: [test, build, compiled]
    runs-on: ubuntu-latest
    environment: pypi-staticlookup
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: dist
          path: dist/
      - uses: actions/download-artifact@v7
        with:
          pattern: compiled-*
          merge-multiple: true
          path: dist/staticlookup/
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: dist/staticlookup/

  builder:
    needs: library
    runs-on: ubuntu-latest
    environment: pypi-staticlookup-builder
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: dist
          path: dist/
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: dist/staticlookup-builder/

  languages:
    needs: library
    runs-on: ubuntu-latest
    environment: pypi-staticlookup-languages
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: dist
          path: dist/
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: dist/staticlookup-languages/
