"""A Stack's blocks as an ONNX Runtime graph with int8 matrix products.

A few channels of a transformer's activations are far larger than the rest, and one int8 scale for all of them ruins
MPNet. So part of each channel's range is moved into the weights first (SmoothQuant; Xiao et al. 2023).
"""

from collections.abc import Callable, Iterable
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple, cast

import numpy as np
import onnxruntime
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from staticlookup._maths.linalg import Array
from staticlookup_builder.teacher.stack import Block, Stack

# The large channels are the model's, not the text's; fixed texts keep the graph the same in every build.
CALIBRATION_TEXTS = [
    "The committee, which met in Geneva on 4 May 1987, said that it could not agree on a price (about $30) for oil.",
    'She asked: "Why do cats sleep so much?" Nobody knew; they were all too tired to think.',
    "lantern, lamp: a light in a transparent case that can be carried",
    "water",
]
_CONTRIB = "com.microsoft"

Forward = Callable[[Tensor, Tensor], list[Tensor]]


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


def int8_stack(stack: Stack, variant: Variant, calibration: tuple[Tensor, Tensor], threads: int) -> Forward:
    """The result is called like the Stack, from several threads at once if wanted."""
    graph = _Graph(variant, _channel_ranges(stack, *calibration))
    states = list(accumulate(cast(Iterable[Block], stack.blocks), graph.block, initial="states"))
    session = graph.session([states[layer] for layer in stack.layers if layer], threads)
    stack.blocks = nn.ModuleList()  # only its embeddings are still needed

    def forward(ids: Tensor, mask: Tensor) -> list[Tensor]:
        embedded = stack.embeddings(ids)
        outputs = session.run(None, {"states": embedded.numpy(), "bias": stack.attention_bias(mask).numpy()})
        layers = [torch.from_numpy(output) for output in outputs]
        return [embedded, *layers] if 0 in stack.layers else layers

    return forward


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
