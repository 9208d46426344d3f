"""BERT, RoBERTa, XLM-R and MPNet are one stack of blocks. Held in this form they get one projection for queries, keys
and values, fused attention (which MPNet lacks in transformers), and an int8 graph with no export step.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

_FAMILY = ("bert", "roberta", "xlm-roberta", "camembert", "mpnet")


def is_supported(config: Any) -> bool:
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
