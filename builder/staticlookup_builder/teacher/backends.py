"""The ways to run a model. Each takes token ids and a mask, and gives the states at the layers asked for.

BERT, RoBERTa, XLM-R and MPNet are one `Stack` of blocks. Held in this form they get one projection for queries, keys
and values, fused attention (which MPNet lacks in transformers), and an int8 graph with no export step.
"""

import contextlib
from collections.abc import Callable, Iterable
from functools import cache, partial
from itertools import accumulate
from typing import Any, NamedTuple, cast

import numpy as np
import onnxruntime
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from staticlookup import InputError
from staticlookup._maths.linalg import Array
from staticlookup_builder.runtime.devices import MOST_WORKERS
from staticlookup_builder.teacher.model import Model
from staticlookup_builder.teacher.tokenizer import Spans

EMBEDDINGS = "embeddings"  # looks pieces up in the embedding matrix, and runs no layer
_DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
_FAMILY = ("bert", "roberta", "xlm-roberta", "camembert", "mpnet")

# The large channels are the model's, not the text's; fixed texts keep the graph the same in every build.
_CALIBRATION_TEXTS = [
    "The committee, which met in Geneva on 4 May 1987, said that it could not agree on a price (about $30) for oil.",
    'She asked: "Why do cats sleep so much?" Nobody knew; they were all too tired to think.',
    "lantern, lamp: a light in a transparent case that can be carried",
    "water",
]
_CONTRIB = "com.microsoft"


class Backend(NamedTuple):
    run: Callable[[Tensor, Tensor], list[Tensor]]
    workers: int = 1  # batches to run at once


def has_int8(model: Model, layers: tuple[int, ...], device: torch.device) -> bool:
    return device.type == "cpu" and _is_stack(model.config) and max(layers) > 0


def load_backend(model: Model, layers: tuple[int, ...], name: str, device: torch.device) -> Backend:
    if name == EMBEDDINGS:
        return _embedding_lookup(model, device)
    dtype = _DTYPES.get(name, torch.float32)
    if not _is_stack(model.config):
        # A layer's states are taken as the next block receives them, since many models normalise their last.
        return Backend(HiddenStates(model.load(max(layers) + 1, dtype).to(device), layers))
    stack = Stack(model.load(max(layers), dtype), layers, model.tokenizer.longest)
    return _in_int8(stack, VARIANTS[name], model) if name in VARIANTS else Backend(stack.to(device))


def _embedding_lookup(model: Model, device: torch.device) -> Backend:
    network: Any = model.load(1)
    matrix = network.get_input_embeddings().to(device)
    if matrix.weight.shape[1] != model.width:
        raise InputError(
            f"embedding_weight must be 0 for {model.source}: its embeddings have {matrix.weight.shape[1]} dimensions "
            f"and its layers {model.width}"
        )
    return Backend(lambda ids, mask: [matrix(ids)])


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


def _is_stack(config: Any) -> bool:
    return (
        config.model_type in _FAMILY
        and config.hidden_act == "gelu"
        and not getattr(config, "is_decoder", False)
        and getattr(config, "position_embedding_type", "absolute") == "absolute"
    )


class Block(nn.Module):
    def __init__(self, layer: Any, heads: int) -> None:
        super().__init__()
        self.heads = heads
        if hasattr(layer.attention, "attn"):
            attention = layer.attention.attn
            projections, mix, norm = (attention.q, attention.k, attention.v), attention.o, layer.attention.LayerNorm
        else:
            attention, output = layer.attention.self, layer.attention.output
            projections, mix, norm = (attention.query, attention.key, attention.value), output.dense, output.LayerNorm
        self.project = nn.Linear(mix.in_features, 3 * mix.in_features, device="meta")
        self.project.weight = nn.Parameter(torch.cat([linear.weight for linear in projections]), requires_grad=False)
        self.project.bias = nn.Parameter(torch.cat([linear.bias for linear in projections]), requires_grad=False)
        self.mix: nn.Linear = mix
        self.attention_norm: nn.LayerNorm = norm
        self.widen: nn.Linear = layer.intermediate.dense
        self.narrow: nn.Linear = layer.output.dense
        self.output_norm: nn.LayerNorm = layer.output.LayerNorm

    def forward(self, states: Tensor, bias: Tensor) -> Tensor:
        batch, length, width = states.shape
        query, key, value = self.project(states).view(batch, length, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(query, key, value, attn_mask=bias)
        states = self.attention_norm(states + self.mix(attended.transpose(1, 2).reshape(batch, length, width)))
        output: Tensor = self.output_norm(states + self.narrow(functional.gelu(self.widen(states))))
        return output


class Stack(nn.Module):
    """Called with token ids and a mask, gives the states at each of `layers`."""

    def __init__(self, network: Any, layers: tuple[int, ...], longest: int) -> None:
        super().__init__()
        self.layers = layers
        self.embeddings: nn.Module = network.embeddings
        heads = network.config.num_attention_heads
        self.blocks = nn.ModuleList(Block(layer, heads) for layer in network.encoder.layer[: max(layers)])
        self.position_bias: Tensor
        if hasattr(network.encoder, "compute_position_bias"):
            self.register_buffer("position_bias", network.encoder.compute_position_bias(torch.empty(1, longest)))
        else:
            self.register_buffer("position_bias", torch.zeros(1, 1, longest, longest, dtype=network.dtype))

    def attention_bias(self, mask: Tensor) -> Tensor:
        bias = self.position_bias[:, :, : mask.shape[1], : mask.shape[1]]
        return torch.where(mask[:, None, None, :], bias, -1e4).contiguous()

    def forward(self, ids: Tensor, mask: Tensor) -> list[Tensor]:
        states, bias = self.embeddings(ids), self.attention_bias(mask)
        wanted = [states] if 0 in self.layers else []
        for depth, block in enumerate(self.blocks, 1):
            states = block(states, bias)
            if depth in self.layers:
                wanted.append(states)
        return wanted


class Variant(NamedTuple):
    largest_weight: int
    quantise_output: bool

    @property
    def needs_unsigned_weights(self) -> bool:
        """Those are slower and exact, so a worker without VNNI can finish what a processor with it has begun."""
        return self.largest_weight > 63 and signed_weights_overflow()


# Fastest and most exact first.
VARIANTS = {"int8": Variant(127, True), "int8-reduced": Variant(63, True), "int8-mixed": Variant(63, False)}


@cache
def signed_weights_overflow() -> bool:
    """Without VNNI, an x86 processor adds products of signed 8-bit weights in 16 bits. 7-bit ones always fit."""
    graph, ones = _Graph(VARIANTS["int8"], {}), np.ones((32, 32), np.float32)
    product = graph.int8_product("states", np.full(ones.shape, 127, np.int8), ones[0], "", "")
    (sums,) = graph.session([product], threads=1).run(None, {"states": ones, "bias": ones})
    return not np.allclose(sums, 127 * len(ones), rtol=1e-3)


def fast_variants() -> list[str]:
    """Every variant gives the same vectors on any processor, but only these are worth choosing on this one."""
    return [name for name, variant in VARIANTS.items() if not variant.needs_unsigned_weights]


def _in_int8(stack: Stack, variant: Variant, model: Model) -> Backend:
    """Runs the blocks as an ONNX Runtime graph with int8 matrix products.

    A few channels of a transformer's activations are far larger than the rest, and one int8 scale for all of them ruins
    MPNet. So part of each channel's range is moved into the weights first (SmoothQuant; Xiao et al. 2023).
    """
    (batch,) = model.tokenizer.batches(Spans.whole(_CALIBRATION_TEXTS), budget=10_000)
    graph = _Graph(variant, _channel_ranges(stack, torch.from_numpy(batch.ids), torch.from_numpy(batch.mask)))
    # A batch to a core beats all cores on one batch, whose smaller operators do not divide well.
    cores = torch.get_num_threads()
    workers = min(cores, MOST_WORKERS)
    states = list(accumulate(cast(Iterable[Block], stack.blocks), graph.block, initial="states"))
    session = graph.session([states[layer] for layer in stack.layers if layer], threads=cores - workers + 1)
    stack.blocks = nn.ModuleList()  # only its embeddings are still needed

    def forward(ids: Tensor, mask: Tensor) -> list[Tensor]:
        embedded = stack.embeddings(ids)
        outputs = session.run(None, {"states": embedded.numpy(), "bias": stack.attention_bias(mask).numpy()})
        layers = [torch.from_numpy(output) for output in outputs]
        return [embedded, *layers] if 0 in stack.layers else layers

    return Backend(forward, workers)


def _channel_ranges(stack: Stack, ids: Tensor, mask: Tensor) -> dict[nn.Module, Array]:
    ranges = {}

    def record(linear: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        ranges[linear] = inputs[0].abs().amax(dim=(0, 1)).numpy()

    linears = (module for module in stack.blocks.modules() if isinstance(module, nn.Linear))
    hooks = [linear.register_forward_pre_hook(record) for linear in linears]
    # The least change in rounding here would move some weights by a whole step, so it may not depend on the cores.
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        stack(ids, mask)
    finally:
        torch.set_num_threads(threads)
    for hook in hooks:
        hook.remove()
    return ranges


class _Graph:
    def __init__(self, variant: Variant, ranges: dict[nn.Module, Array]) -> None:
        self._variant = variant
        self._ranges = ranges
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def block(self, states: str, block: Block) -> str:
        projected = self._product(states, block.project)
        parts = [f"{projected}.{name}" for name in ("query", "key", "value")]
        self._nodes.append(helper.make_node("Split", [projected], parts, axis=-1))
        attended = self._node("MultiHeadAttention", *parts, "", "", "bias", domain=_CONTRIB, num_heads=block.heads)
        states = self._add_and_norm(self._product(attended, block.mix), states, block.attention_norm)
        wide = self._node("Gelu", self._product(states, block.widen), domain=_CONTRIB)
        if self._variant.quantise_output:
            narrow = self._product(wide, block.narrow)
        else:
            narrow = self._node("Add", self._node("MatMul", wide, block.narrow.weight.T), block.narrow.bias)
        return self._add_and_norm(narrow, states, block.output_norm)

    def session(self, outputs: list[str], threads: int) -> Any:
        def described(names: list[str]) -> list[Any]:
            return [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in names]

        graph = helper.make_graph(
            self._nodes, "stack", described(["states", "bias"]), described(outputs), self._constants
        )
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(_CONTRIB, 1)]
        model = helper.make_model(graph, ir_version=9, opset_imports=operators).SerializeToString()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # The optimiser would fuse these into SkipLayerNormalization and BiasGelu, whose CPU kernels are slower.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.log_severity_level = 3
        # Batches come in many shapes, and a memory plan kept for each would only grow.
        options.enable_mem_pattern = False
        return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

    def int8_product(self, inputs: str, weights: Array, scales: Array, zeros: str | Array, bias: str | Tensor) -> str:
        return self._node("DynamicQuantizeMatMul", inputs, weights, scales, zeros, bias, domain=_CONTRIB)

    def _product(self, inputs: str, linear: nn.Linear) -> str:
        ranges = self._ranges[linear]
        smoothing = np.sqrt(np.maximum(ranges, np.median(ranges)).clip(1e-6))
        weights = linear.weight.numpy().T * smoothing[:, None]
        scales = np.abs(weights).max(axis=0).clip(1e-12) / self._variant.largest_weight
        smoothed = self._node("Mul", inputs, 1 / smoothing)
        quantised = np.rint(weights / scales)
        if self._variant.needs_unsigned_weights:
            zeros = np.full(len(scales), 128, np.uint8)
            return self.int8_product(smoothed, (quantised + zeros).astype(np.uint8), scales, zeros, linear.bias)
        return self.int8_product(smoothed, quantised.astype(np.int8), scales, "", linear.bias)

    def _add_and_norm(self, product: str, skipped: str, norm: nn.LayerNorm) -> str:
        total = self._node("Add", product, skipped)
        return self._node("LayerNormalization", total, norm.weight, norm.bias, epsilon=norm.eps)

    def _node(self, operator: str, *inputs: str | Array | Tensor, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, value: Array | Tensor) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(value), name))
        return name
