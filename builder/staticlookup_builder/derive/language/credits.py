"""What the card of any language must credit, besides its English table and the lists that its maker gave."""

from staticlookup._editing import Credits, credits_of
from staticlookup._format import StoredTable

_CREDITS = """## Credits of the language

Its rows are mixed from those of an English table, whose terms apply to it. So do those of the lists and texts under
"Sources and licences", which its maker chose: keep their notices with it. Any words and frequencies from
[wordfreq](https://github.com/rspeer/wordfreq) are by Robyn Speer, from the SUBTLEX lists of Marc Brysbaert and
colleagues, which are freely available data, and other sources; they may be passed on only under CC BY-SA 4.0."""
_SIMPLEMMA = """
Any spellings and lemmas from [simplemma](https://github.com/adbar/simplemma), by Adrien Barbaresi and Juanjo Diaz, have
terms that differ by language, and some do not allow CC BY-SA: read its `licenses` folder before you pass this on."""


def language_credits(english: StoredTable, uses_simplemma: bool) -> Credits:
    return Credits(None, (_CREDITS + _SIMPLEMMA * uses_simplemma,)) | credits_of(english)
