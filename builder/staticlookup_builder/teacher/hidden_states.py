"""Any transformers network, run only as deep as is needed and keeping only the layers that are wanted."""

import contextlib
from functools import partial
from typing import Any

from torch import Tensor, nn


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
