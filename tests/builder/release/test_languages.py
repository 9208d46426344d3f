import shutil
from pathlib import Path

import staticlookup_languages

from staticlookup_builder.release import languages


def test_a_card_credits_the_lists_of_its_language(tmp_path):
    folder = shutil.copytree(Path(staticlookup_languages.__file__).with_name("es"), tmp_path / "es")
    released = (folder / "README.md").read_text(encoding="utf-8")
    (folder / "README.md").unlink()
    languages.write_card("es", folder, "bundled")
    written = (folder / "README.md").read_text(encoding="utf-8")
    assert written.partition("## Credits of the language")[2][:1000] in released
    assert "Multilingual Central Repository" in written
