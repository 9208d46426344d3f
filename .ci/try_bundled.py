"""The bundled table, with no network. check-wheels runs this in a clean environment and an empty folder."""

import os
import shutil
import sys
from importlib.metadata import distribution
from pathlib import Path

attempts = []


def refuse_network(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        attempts.append(event)
        raise OSError("this check allows no network")


sys.addaudithook(refuse_network)

import staticlookup  # noqa: E402
from staticlookup._encode.sentence_rows import IS_COMPILED  # noqa: E402
from staticlookup._search.int4 import is_compiled_for  # noqa: E402
from staticlookup._sources.opening import open_stored  # noqa: E402

table = staticlookup.load()
assert len(table.most_similar("cat")) == 10 and table.similarity("cat", "dog") > table.similarity("cat", "loan")
assert "bank.n.01" in [sense.synset for sense in table.disambiguate("bank", "she sat on the river bank", pos="n")]
assert table.encode(["A dog sat by the river."]).any()
if os.name != "nt":  # where the compiler is not on the path
    assert bool(shutil.which(os.environ.get("CC", "cc"))) == IS_COMPILED == is_compiled_for(table.vector_size)
stored = open_stored()
stored.verify()
assert not attempts, attempts
assert stored.folder.is_relative_to(sys.prefix), stored.folder
size = sum(path.stat().st_size for path in stored.folder.iterdir())

package = distribution("staticlookup")
licences = {Path(name).name: package.read_text(f"licenses/{name}") for name in package.metadata.get_all("License-File")}
assert all(
    map(
        licences.get,
        ["LICENSE", "CREDITS.md", "CC-BY-SA-4.0.txt", "Unicode-3.0.txt", "WordNet-3.0.txt", "SemCor-3.0.txt"],
    )
)
print(f"  the bundled table, of {size / 1e6:.1f} MB, is whole and answers with no network")
