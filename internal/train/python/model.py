"""GLAN, the global-local attention network of Niu et al. (2024). This is its only definition.

A chain is a matrix with a row for each turn: the comment first, then its parent, and so on.
Rows past the end of a short chain are absent, and no result depends on them.
"""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel

from job import COMMENT, PADDING, Job

STANCES = 3
HOPS = 3
# The paper's lambda, for which it gives no value.
HOP_WEIGHT = 0.3
DROPOUT = 0.1
EXCLUDED = -1e9


def load_encoder(folder: str, attention: str) -> Any:  # noqa: ANN401
    config = AutoConfig.from_pretrained(folder)
    # Dropout inside attention, under either of its names, takes a large share of a step on a CPU.
    config.attention_probs_dropout_prob = config.attention_dropout = 0.0
    encoder, loading = AutoModel.from_pretrained(
        folder,
        config=config,
        attn_implementation=attention,
        dtype=torch.float32,
        use_safetensors=True,
        output_loading_info=True,
    )
    # The library would fill a gap with random numbers.
    if missing := [name for name in loading["missing_keys"] if not name.startswith("pooler.")]:
        raise SystemExit(f"the encoder's file lacks {len(missing)} of its weights, such as {missing[0]}")
    return encoder


def attend(query: Tensor, rows: Tensor, present: Tensor) -> Tensor:
    """Scales each row by its share of the query's attention."""
    scores = (rows * query).sum(-1, keepdim=True) / rows.shape[-1] ** 0.5
    weighted: Tensor = torch.softmax(scores + EXCLUDED * (1 - present), dim=1) * rows
    return weighted


class Global(nn.Module):
    """Weighs every turn by its likeness to the comment."""

    def forward(self, chain: Tensor, present: Tensor) -> Tensor:
        return attend(chain[:, :1], chain, present)


class Local(nn.Module):
    """Two convolutions of width 2, each over a turn and the one that it replies to."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(2 * width, width) for _ in range(2))

    def forward(self, chain: Tensor, present: Tensor) -> Tensor:
        for layer in self.layers:
            parents = torch.cat([chain[:, 1:], torch.zeros_like(chain[:, :1])], dim=1)
            chain = torch.relu(layer(torch.cat([chain, parents], dim=-1))) * present
        return chain


class Structural(nn.Module):
    """Two graph convolutions over the reply links."""

    links: Tensor

    def __init__(self, width: int, turns: int) -> None:
        super().__init__()
        places = torch.arange(turns)
        self.register_buffer("links", ((places[:, None] - places).abs() <= 1).float(), persistent=False)
        self.layers = nn.ModuleList(nn.Linear(width, width, bias=False) for _ in range(2))

    def forward(self, chain: Tensor, present: Tensor) -> Tensor:
        links = self.links * present * present.transpose(1, 2)
        links = links / links.sum(-1, keepdim=True).clamp(min=1)
        for layer in self.layers:
            chain = torch.relu(layer(links @ chain))
        return chain


class Hops(nn.Module):
    """Multi-hop attention, which ends a branch in one vector."""

    def __init__(self, width: int, readout: str) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.sums = readout == "sum"

    def forward(self, rows: Tensor, chain: Tensor, present: Tensor) -> Tensor:
        for _ in range(HOPS):
            # The norm removes the 0.5 anyway, but ONNX Runtime's would lose the small variance around it.
            gates = torch.sigmoid(attend(rows[:, :1], rows, present)) - 0.5
            rows = (HOP_WEIGHT * self.norm(gates) + chain) * present
        return rows.sum(1) if self.sums else rows[:, 0]


class Glan(nn.Module):
    """Gives each stance a score that leaves out how common the stance is."""

    slots: Tensor

    def __init__(self, job: Job, attention: str = "eager") -> None:
        super().__init__()
        self.encoder = load_encoder(job.encoder, attention)
        width, turns = self.encoder.config.hidden_size, job.ancestors + 1
        self.has_segments = getattr(self.encoder.config, "type_vocab_size", 0) > 1
        self.register_buffer("slots", torch.arange(turns + 1)[:, None], persistent=False)

        branches = {"global": Global(), "local": Local(width), "structural": Structural(width, turns)}
        self.branches = nn.ModuleList(branch for name, branch in branches.items() if name not in job.without)
        self.hops = nn.ModuleList(Hops(width, job.readout) for _ in self.branches)
        self.attends_to_target = "target-attention" not in job.without and len(self.branches) > 1
        self.dropout = nn.Dropout(DROPOUT)
        self.classifier = nn.Linear(width * max(len(self.branches), 1), STANCES)

    def forward(self, tokens: Tensor, turns: Tensor) -> Tensor:
        segments = {"token_type_ids": (turns == COMMENT).long()} if self.has_segments else {}
        states = self.encoder(input_ids=tokens, attention_mask=(turns != PADDING).long(), **segments)[0]
        # The rest is small, and its narrow softmaxes need full precision.
        with torch.autocast(tokens.device.type, enabled=False):
            members = (turns[:, None] == self.slots).float()
            sizes = members.sum(-1, keepdim=True)
            means = members @ states.float() / sizes.clamp(min=1)
            features = self.summarize(means[:, :1], means[:, 1:], (sizes[:, 1:] > 0).float())
            scores: Tensor = self.classifier(self.dropout(features))
        return scores

    def summarize(self, target: Tensor, chain: Tensor, present: Tensor) -> Tensor:
        if not self.branches:
            return chain[:, 0]
        pairs = zip(self.branches, self.hops, strict=True)
        views = torch.stack([hops(branch(chain, present), chain, present) for branch, hops in pairs], dim=1)
        if self.attends_to_target:
            # Scaled so that even attention leaves the views as they are.
            views = len(self.branches) * attend(target, views, torch.ones_like(views[..., :1]))
        return views.flatten(1)

    def freeze(self, count: int) -> None:
        """Keeps the embeddings and the encoder's lowest layers as they came."""
        layers = next(module for module in self.encoder.modules() if isinstance(module, nn.ModuleList))
        if count > len(layers):
            raise SystemExit(f"--freeze is {count}, and the encoder has {len(layers)} layers")
        for module in [self.encoder.embeddings, *layers[:count]] if count else []:
            module.requires_grad_(False)
