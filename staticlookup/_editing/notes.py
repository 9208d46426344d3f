"""What a user wrote in a table's card, which outlasts the table when its folder is written again."""

from pathlib import Path

from staticlookup._editing.card import SCORES_HEADING, SOURCES_HEADING, render_card, render_notice
from staticlookup._editing.credits import END_OF_CARD, Credits, credits_in
from staticlookup._format.manifest import CARD, MANIFEST, Manifest, read_manifest


def card_for(folder: Path, manifest: Manifest, credits: Credits) -> bytes:
    """The card of the table that will replace what is in `folder`."""
    card = render_card(manifest, credits=credits).encode()
    old = (folder / CARD).read_bytes() if (folder / CARD).is_file() else b""
    if not old.strip():
        return card
    above, marker, below = old.replace(b"\r\n", b"\n").partition(END_OF_CARD.encode())
    if not marker:  # the user's own card
        notice = render_notice(manifest, credits).encode()
        return old if notice in old.replace(b"\r\n", b"\n") else old + b"\n" + notice
    added = _added_lines(above.decode("utf-8-sig", "surrogateescape"), read_manifest(folder / MANIFEST))
    return card + below.removeprefix(b"\n") + (added and f"\n{added}\n").encode(errors="surrogateescape")


def _added_lines(above: str, manifest: Manifest) -> str:
    """Those that no program wrote. The scores are the old table's, and go with it."""
    written = set(render_card(manifest, credits=credits_in(above)).split("\n"))
    before, heading, rest = above.partition(f"\n{SCORES_HEADING}\n")
    scores, heading, after = rest.partition(f"\n{SOURCES_HEADING}\n")
    if heading and "\n|" in scores:
        above = f"{before}\n{after}"
    return "\n".join(line for line in above.split("\n") if line not in written)
