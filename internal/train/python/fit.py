"""The training loop. It can be stopped at any step, and goes on from its checkpoint."""

import math
import signal
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from job import Example, Job, pad, plan_batches, report
from model import Glan

SAVE_SECONDS = 300
WARM_UP_SHARE = 0.1
WEIGHT_DECAY = 0.01
# The head starts from nothing, so it learns faster than the encoder.
HEAD_RATE_FACTOR = 3
SCORING_BATCH = 16
AVERAGE_EVERY = 4

Weights = dict[str, Tensor]


def choose_device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def suits_bfloat16(device: torch.device) -> bool:
    """It doubles the speed of a CPU that has it. On a GPU it tends to collapse the model to one label."""
    facts = Path("/proc/cpuinfo")
    return device.type == "cpu" and facts.exists() and "avx512_bf16" in facts.read_text()


def f_avg(examples: Sequence[Example], predicted: Sequence[int]) -> float:
    """The mean of the favor and against F1 over the targets, in percent."""
    scores = []
    for target in {e.target for e in examples}:
        pairs = [(e.label, guess) for e, guess in zip(examples, predicted, strict=True) if e.target == target]
        for stance in (0, 1):
            if involved := sum(pair.count(stance) for pair in pairs):
                scores.append(200 * pairs.count((stance, stance)) / involved)
    return math.fsum(scores) / max(len(scores), 1)


class Fit:
    def __init__(self, job: Job, folder: Path, examples: list[Example], held_out: list[Example]) -> None:
        self.job, self.examples, self.held_out = job, examples, held_out
        self.checkpoint = folder / "checkpoint.pt"
        self.device = choose_device()
        self.bfloat16 = suits_bfloat16(self.device)
        self.steps_per_epoch = len(plan_batches(examples, job, 0))
        self.steps = min(job.epochs * self.steps_per_epoch, job.max_steps or 2**62)

        torch.manual_seed(job.seed)
        self.model = Glan(job).to(self.device)
        self.model.freeze(job.freeze)
        self.trained = {name: p for name, p in self.model.named_parameters() if p.requires_grad}
        groups = [[p for name, p in self.trained.items() if name.startswith("encoder.") == own] for own in (True, False)]
        self.optimizer = torch.optim.AdamW([{"params": g} for g in groups], weight_decay=WEIGHT_DECAY, fused=True)

        self.step = 0
        # The mean of the weights over the second half of the run.
        self.average: Weights = {}
        self.averaged = 0
        self.candidates: list[dict[str, Any]] = []
        self.best: dict[str, Any] = {"f_avg": -1}
        self.stopping = False

    def run(self) -> None:
        """Leaves the model with the weights that scored best on the held-out examples."""
        self.resume()
        report(device=self.device.type + (", bfloat16" if self.bfloat16 else ""), step=self.step, steps=self.steps)
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, lambda *_: setattr(self, "stopping", True))
        saved_at = time.monotonic()
        while self.step < self.steps:
            epoch, done = divmod(self.step, self.steps_per_epoch)
            for batch in plan_batches(self.examples, self.job, epoch)[done:][: self.steps - self.step]:
                report(loss=self.learn(batch), step=self.step, steps=self.steps)
                if self.step % self.steps_per_epoch == 0 or self.step == self.steps:
                    self.consider(f"epoch {epoch + 1}")
                if self.step == self.steps and self.averaged > 1:
                    self.model.load_state_dict(self.average, strict=False)
                    self.consider("averaged weights")
                if self.stopping or self.step == self.steps or time.monotonic() - saved_at > SAVE_SECONDS:
                    self.save()
                    saved_at = time.monotonic()
                if self.stopping:
                    raise SystemExit("stopped")
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, signal.SIG_DFL)
        self.model.load_state_dict(self.best["weights"], strict=False)

    def forward(self, batch: Sequence[Example]) -> Tensor:
        with torch.autocast("cpu", dtype=torch.bfloat16, enabled=self.bfloat16):
            scores: Tensor = self.model(*pad(batch, self.device))
        return scores

    def learn(self, batch: Sequence[Example]) -> float:
        warm_up = max(WARM_UP_SHARE * self.steps, 1)
        rate = self.job.rate * min((self.step + 1) / warm_up, 1, (self.steps - self.step) / max(self.steps - warm_up, 1))
        for group, factor in zip(self.optimizer.param_groups, (1, HEAD_RATE_FACTOR), strict=True):
            group["lr"] = rate * factor

        self.model.train()
        # The loss is given each target's prior, so that the network need not learn it and a rare stance is not drowned.
        log_priors = torch.tensor([e.log_prior for e in batch], device=self.device)
        labels = torch.tensor([e.label for e in batch], device=self.device)
        loss = nn.functional.cross_entropy(self.forward(batch) + log_priors, labels)
        if not loss.isfinite():
            raise SystemExit(f"the loss is not finite at step {self.step + 1}; try a lower --rate")
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(self.trained.values(), 1.0)
        self.optimizer.step()
        self.optimizer.zero_grad()

        self.step += 1
        if 2 * self.step > self.steps and self.step % AVERAGE_EVERY == 0:
            self.averaged += 1
            self.average = self.average or self.weights()
            for name, mean in self.average.items():
                mean.lerp_(self.trained[name].detach(), 1 / self.averaged)
        return loss.item()

    def weights(self) -> Weights:
        return {name: p.detach().clone() for name, p in self.trained.items()}

    def consider(self, name: str) -> None:
        self.model.eval()
        order = sorted(range(len(self.held_out)), key=lambda i: len(self.held_out[i].tokens))
        scores = torch.empty(len(order), 3)
        with torch.no_grad():
            for start in range(0, len(order), SCORING_BATCH):
                places = order[start : start + SCORING_BATCH]
                scores[places] = self.forward([self.held_out[i] for i in places]).cpu()
        candidate: dict[str, Any] = {"name": name, "f_avg": f_avg(self.held_out, scores.argmax(1).tolist())}
        self.candidates.append(candidate)
        report(candidate=candidate)
        if candidate["f_avg"] >= self.best["f_avg"]:
            self.best = candidate | {"weights": self.weights(), "probabilities": scores.softmax(1).tolist()}

    def save(self) -> None:
        state = {key: getattr(self, key) for key in ("step", "average", "averaged", "candidates", "best")}
        state |= {"weights": self.weights(), "optimizer": self.optimizer.state_dict(), "chance": torch.get_rng_state()}
        partial = self.checkpoint.with_suffix(".part")
        torch.save(state, partial)
        partial.replace(self.checkpoint)

    def resume(self) -> None:
        if not self.checkpoint.exists():
            return
        state = torch.load(self.checkpoint, map_location=self.device, weights_only=True)
        self.model.load_state_dict(state.pop("weights"), strict=False)
        self.optimizer.load_state_dict(state.pop("optimizer"))
        torch.set_rng_state(state.pop("chance").cpu())
        for key, value in state.items():
            setattr(self, key, value)
