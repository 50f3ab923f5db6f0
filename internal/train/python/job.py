"""What the Go side hands over: the settings, and inputs that it has already tokenized."""

import json
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

# A token's turn: the target is 0, the comment 1, its parent 2, and so on.
PADDING = -1
COMMENT = 1

# Few distinct shapes let the matrix library reuse its compiled kernels.
LENGTH_STEP = 8
# Batches are cut from pools of this many, sorted by length: little padding, and still a random mix.
BATCHES_PER_POOL = 40


@dataclass(frozen=True)
class Job:
    """The file job.json. Settings in settings.go says what the fields mean."""

    encoder: str
    ancestors: int
    without: list[str]
    readout: str
    epochs: int
    max_steps: int
    batch: int
    rate: float
    freeze: int
    seed: int

    @staticmethod
    def read(folder: Path) -> "Job":
        return Job(**json.loads((folder / "job.json").read_text()))


@dataclass(frozen=True)
class Example:
    tokens: list[int]
    turns: list[int]
    target: str
    label: int
    log_prior: list[float]


def read_examples(path: Path) -> list[Example]:
    with path.open(encoding="utf-8") as lines:
        return [Example(**json.loads(line)) for line in lines]


def pad(examples: Sequence[Example], device: torch.device) -> tuple[Tensor, Tensor]:
    """Returns the network's two inputs."""
    length = -(-max(len(e.tokens) for e in examples) // LENGTH_STEP) * LENGTH_STEP
    tokens = [e.tokens + [0] * (length - len(e.tokens)) for e in examples]
    turns = [e.turns + [PADDING] * (length - len(e.turns)) for e in examples]
    return torch.tensor(tokens, device=device), torch.tensor(turns, device=device)


def plan_batches(examples: Sequence[Example], job: Job, epoch: int) -> list[list[Example]]:
    """Returns an epoch's batches. They follow from the seed alone, so a resumed run finds its place."""
    chance = random.Random(f"{job.seed} {epoch}")
    shuffled = chance.sample(examples, len(examples))
    pool_size = job.batch * BATCHES_PER_POOL
    batches: list[list[Example]] = []
    for start in range(0, len(shuffled), pool_size):
        pool = sorted(shuffled[start : start + pool_size], key=lambda e: len(e.tokens))
        batches += [pool[at : at + job.batch] for at in range(0, len(pool), job.batch)]
    chance.shuffle(batches)
    return batches


def report(**event: object) -> None:
    """Tells the Go side. If that is gone, the broken pipe ends this process too."""
    print(json.dumps(event), flush=True)
