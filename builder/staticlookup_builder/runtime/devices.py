"""The device that a model runs on."""

import torch

from staticlookup import InputError

MOST_WORKERS = 8


def resolve_device(name: str | torch.device) -> torch.device:
    if isinstance(name, torch.device):  # resolved already, perhaps as another machine's
        return name
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("--device cuda: this install of torch finds no CUDA GPU; use --device cpu")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")
