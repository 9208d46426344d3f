import pytest

from staticlookup import InputError
from staticlookup_builder.recipe import load_recipe, parse_setting


def test_the_thesis_recipe_is_contexts_only_and_flags_override_it():
    recipe = load_recipe("thesis", {"contexts": 50, "levels": "Word, sense"})
    assert (recipe.context, recipe.contexts, recipe.levels, recipe.centre) == (
        "paragraph",
        50,
        ("word", "sense"),
        False,
    )
    assert recipe.alone_weight == recipe.gloss_weight == recipe.example_weight == recipe.embedding_weight == 0


def test_a_file_saved_on_windows_has_paths_relative_to_itself(tmp_path):
    (tmp_path / "r.toml").write_bytes(b'\xef\xbb\xbfcorpus = ["a.txt", "wordnet:"]\r\nlayers = 3\r\n')
    recipe = load_recipe(str(tmp_path / "r.toml"))
    assert (recipe.corpus, recipe.layers) == ((str(tmp_path / "a.txt"), "wordnet:"), (3,))


def test_settings_from_the_command_line():
    settings = dict(map(parse_setting, ["centre=false", "remove-top=2", "layers=[1, 2]", "steps=pca:8"]))
    recipe = load_recipe(None, settings)
    assert (recipe.centre, recipe.remove_top, recipe.layers, recipe.steps) == (False, 2, (1, 2), ("pca:8",))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("contxts = 5", "r.toml: unknown recipe key 'contxts'; did you mean 'contexts'"),
        ("contexts = -1", "contexts = -1"),
        ('pooling = "median"', "pooling = 'median'"),
        ("power = nan", "power = nan"),
        ("contexts 5", "line 1"),
        (r'vocab = "C:\Users\words.txt"', "single quotes"),
        (r'vocab = "data\words.txt"', "single quotes"),
        (r'corpus = ["data\new.txt"]', "control character.*single quotes"),
        pytest.param("corpus = " + "[" * 100_000, "is not TOML", id="nested"),
        ('sense_vectors = "ares.txt"', "go together"),
        ("alone_weight = 0\ncontext_weight = 0\ngloss_weight = 0", "every source has weight 0"),
    ],
)
def test_a_bad_recipe_names_the_key(tmp_path, text, message):
    (tmp_path / "r.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_recipe(str(tmp_path / "r.toml"))
