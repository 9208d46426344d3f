"""Makes each package's page for PyPI, which resolves no relative link.

STATICLOOKUP_REPOSITORY is the repository's address on GitHub. Without it the README goes as it is, with no URLs.
"""

import os
import posixpath
import re
from pathlib import Path

from hatchling.metadata.plugin.interface import MetadataHookInterface

# Code, to be passed over, or a link or picture with a relative target.
CODE_OR_LINK = re.compile(r"(?s:```.*?```)|`[^`\n]*`|(!?)\[([^\]]*)\]\((?!\w+:|#)([^)]+)\)")


class PageHook(MetadataHookInterface):
    def update(self, metadata):
        text, urls = Path(self.root, "README.md").read_text(encoding="utf-8"), {}
        if repository := os.environ.get("STATICLOOKUP_REPOSITORY", "").rstrip("/"):
            tag = f"v{metadata['version']}"
            text = with_absolute_links(text, repository, tag, self.config.get("folder", ""))
            urls = {
                "Source": repository,
                "Documentation": f"{repository}/blob/{tag}/README.md#manual",
                "Changelog": f"{repository}/blob/{tag}/CHANGELOG.md",
                "Issues": f"{repository}/issues",
            }
        metadata.update(readme={"content-type": "text/markdown", "text": text}, urls=urls)


def with_absolute_links(text, repository, tag, folder):
    def absolute(found):
        picture, label, target = found.groups()
        if target is None:
            return found[0]
        path = posixpath.normpath(posixpath.join(folder, target))
        return f"{picture}[{label}]({repository}/{'raw' if picture else 'blob'}/{tag}/{path})"

    return CODE_OR_LINK.sub(absolute, text)
