"""The ways to run a model. Each takes token ids and a mask, and gives the states at the layers asked for."""

import contextlib
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from staticlookup import InputError
from staticlookup_builder.runtime.devices import MOST_WORKERS
from staticlookup_builder.teacher import stack
from staticlookup_builder.teacher.model import Model
from staticlookup_builder.teacher.onnx_int8 import CALIBRATION_TEXTS, VARIANTS, Forward, int8_stack
from staticlookup_builder.teacher.tokenizer import Spans

EMBEDDINGS = "embeddings"  # looks pieces up in the embedding matrix, and runs no layer
_DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


class _DeepEnough(Exception):
    pass


class HiddenStates:
    """Called with token ids and a mask, gives the states at each of `layers`. Not for two threads at once."""

    def __init__(self, network: Any, layers: tuple[int, ...]) -> None:
        self._network = network
        self._layers = layers
        self._kept: dict[int, Tensor] = {}
        depth = network.config.num_hidden_layers
        lists = (module for module in network.modules() if isinstance(module, nn.ModuleList))
        self._blocks = next((blocks for blocks in lists if len(blocks) == depth), None)
        # ALBERT runs one block many times, and XLNet turns its states around between blocks.
        if hasattr(network.config, "num_hidden_groups") or network.config.model_type == "xlnet":
            self._blocks = None
        for layer, block in enumerate(self._blocks or ()):
            if layer in layers:
                block.register_forward_pre_hook(partial(self._keep, layer), with_kwargs=True)

    def __call__(self, ids: Tensor, mask: Tensor) -> list[Tensor]:
        run = partial(self._network, input_ids=ids, attention_mask=mask.long())
        if self._blocks is None:
            states = run(output_hidden_states=True).hidden_states
            return [states[layer] for layer in self._layers]
        self._kept = {}
        with contextlib.suppress(_DeepEnough):
            self._kept[len(self._blocks)] = run().last_hidden_state
        # Some models pad their input further.
        return [self._kept.pop(layer)[:, : ids.shape[1]] for layer in self._layers]

    def _keep(self, layer: int, _: nn.Module, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> None:
        self._kept[layer] = arguments[0] if arguments else keywords["hidden_states"]
        if layer == max(self._layers):
            raise _DeepEnough


class Backend(NamedTuple):
    run: Forward
    workers: int = 1  # batches to run at once


def has_int8(model: Model, layers: tuple[int, ...], device: torch.device) -> bool:
    return device.type == "cpu" and stack.is_supported(model.config) and max(layers) > 0


def load_backend(model: Model, layers: tuple[int, ...], name: str, device: torch.device) -> Backend:
    if name == EMBEDDINGS:
        return _embedding_lookup(model, device)
    dtype = _DTYPES.get(name, torch.float32)
    if not stack.is_supported(model.config):
        # A layer's states are taken as the next block receives them, since many models normalise their last.
        return Backend(HiddenStates(model.load(max(layers) + 1, dtype).to(device), layers))
    blocks = stack.Stack(model.load(max(layers), dtype), layers, model.tokenizer.longest)
    if name not in VARIANTS:
        return Backend(blocks.to(device))
    (batch,) = model.tokenizer.batches(Spans.whole(CALIBRATION_TEXTS), budget=10_000)
    # A batch to a core beats all cores on one batch, whose smaller operators do not divide well.
    cores = torch.get_num_threads()
    workers = min(cores, MOST_WORKERS)
    calibration = torch.from_numpy(batch.ids), torch.from_numpy(batch.mask)
    return Backend(int8_stack(blocks, VARIANTS[name], calibration, threads=cores - workers + 1), workers)


def _embedding_lookup(model: Model, device: torch.device) -> Backend:
    network: Any = model.load(1)
    matrix = network.get_input_embeddings().to(device)
    if matrix.weight.shape[1] != model.width:
        raise InputError(
            f"embedding_weight must be 0 for {model.source}: its embeddings have {matrix.weight.shape[1]} dimensions "
            f"and its layers {model.width}"
        )
    return Backend(lambda ids, mask: [matrix(ids)])
