"""What PyPI will show of each package."""

import re
from pathlib import Path

import pytest
from hatchling.metadata.core import ProjectMetadata
from hatchling.plugin.manager import PluginManager

ROOT = Path(__file__).parents[1]
REPOSITORY = "https://example.org/owner/name"
each_package = pytest.mark.parametrize("folder", [ROOT, ROOT / "builder"], ids=["library", "builder"])


def metadata_of(folder):
    return ProjectMetadata(str(folder), PluginManager()).core


def links_in(text):
    return re.findall(r"\]\(([^)]+)\)", text)


@each_package
def test_every_link_leads_to_a_file_of_the_release(folder, monkeypatch):
    monkeypatch.setenv("STATICLOOKUP_REPOSITORY", f"{REPOSITORY}/")
    page, written = metadata_of(folder), links_in((folder / "README.md").read_text(encoding="utf-8"))
    assert written and page.urls["Source"] == REPOSITORY
    for before, after in zip(written, links_in(page.readme), strict=True):
        if before.startswith(("https:", "#")):
            assert after == before
        else:
            path = (folder / before).resolve().relative_to(ROOT).as_posix()
            assert (
                after == f"{REPOSITORY}/{'raw' if path.endswith(('.svg', '.png')) else 'blob'}/v{page.version}/{path}"
            )
            assert (ROOT / path.partition("#")[0]).is_file()


@each_package
def test_no_address_is_made_up(folder, monkeypatch):
    monkeypatch.delenv("STATICLOOKUP_REPOSITORY", raising=False)
    page = metadata_of(folder)
    assert (page.readme, page.urls) == ((folder / "README.md").read_text(encoding="utf-8"), {})
