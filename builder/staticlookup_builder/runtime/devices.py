"""The device that a model runs on."""

import torch

from staticlookup import InputError
from staticlookup_builder.runtime.progress import note

MOST_WORKERS = 8
_KINDS = {"cuda": "CUDA GPU", "mps": "Apple GPU"}
# Only CUDA has an exception of its own for this.
_NO_MEMORY = ("out of memory", "can't allocate memory", "not enough memory", "CUBLAS_STATUS_ALLOC_FAILED")


def resolve_device(name: str | torch.device) -> torch.device:
    """`auto` is the first GPU that can run a model, or else the CPU."""
    if isinstance(name, torch.device):  # resolved already, perhaps as another machine's
        return name
    for kind in (kind for kind in _KINDS if name in (kind, "auto")):
        present = torch.cuda.is_available() if kind == "cuda" else torch.backends.mps.is_available()
        fault = _fault_of(kind) if present else f"this install of torch finds no {_KINDS[kind]}"
        if not fault:
            return torch.device(kind)
        if name == kind:
            raise InputError(f"--device {kind}: {fault}; use --device cpu")
        if present:
            note(f"{fault}, so it is not used")
    return torch.device("cpu")


def describe_device(device: torch.device) -> str:
    if device.type == "cpu":
        return "the CPU"
    # The device may be another machine's.
    return torch.cuda.get_device_name() if torch.cuda.is_initialized() else f"the {_KINDS[device.type]}"


def is_out_of_memory(error: RuntimeError) -> bool:
    return isinstance(error, torch.OutOfMemoryError) or any(words in str(error) for words in _NO_MEMORY)


def _fault_of(kind: str) -> str:
    """torch also calls a card available when it was built with no kernels for it."""
    try:
        ones = torch.ones(8, 8, device=kind)
        (ones @ ones).sum().item()
    except (RuntimeError, AssertionError) as error:
        return f"this install of torch cannot run on the {_KINDS[kind]} ({str(error).strip().splitlines()[0]})"
    return ""
