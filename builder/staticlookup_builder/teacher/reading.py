"""How a model expects to be given a text, and how it makes one vector of it."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from staticlookup_builder.recipe import TextPooling

# These models ask for a prompt in their cards alone.
_E5 = re.compile(r"(.*/)?(multilingual-)?e5-(small|base|large)(-v2|-unsupervised)?", re.IGNORECASE)
_FOR_SIMILARITY = ("sts", "similarity", "sentence_similarity")
_FOR_DOCUMENTS = ("document", "passage", "corpus")

SettingsFile = Callable[[str], Any]


class Reading(NamedTuple):
    """The prompt and a decoder's start token are read before every text, and never averaged in."""

    prompt: str = ""
    text_pooling: TextPooling = "mean"
    start_token: int | None = None  # a decoder's first position draws its spare attention, whatever stands there


PLAIN = Reading()


def own_prompt(settings_file: SettingsFile, name: str) -> str:
    """The model's default prompt, or the one for similarity, or that for queries if it never reads bare text."""
    settings = settings_file("config_sentence_transformers.json")
    prompts = {key.lower(): str(text) for key, text in (settings.get("prompts") or {}).items() if text}
    wanted = [(settings.get("default_prompt_name") or "").lower(), *_FOR_SIMILARITY]
    if prompts.keys() & _FOR_DOCUMENTS:
        wanted.append("query")
    return next((prompts[key] for key in wanted if key in prompts), "query: " if _E5.fullmatch(name) else "")


def own_text_pooling(settings_file: SettingsFile) -> TextPooling:
    """The mean stands in for the rare poolings that are not offered, such as the maximum."""
    folders = [module["path"] for module in settings_file("modules.json") if module["type"].endswith(".Pooling")]
    settings = settings_file(f"{folders[0]}/config.json") if folders else {}
    mode = settings.get("pooling_mode")  # newer releases name one mode, and older ones have a flag for each
    if mode == "cls" or settings.get("pooling_mode_cls_token"):
        return "first"
    return "last" if mode == "lasttoken" or settings.get("pooling_mode_lasttoken") else "mean"
