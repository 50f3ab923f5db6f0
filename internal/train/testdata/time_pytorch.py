"""Prints the seconds that PyTorch, with its default settings, takes over a JSON list of batches of held-out examples."""

import json
import sys
import time
from pathlib import Path

import torch

from job import Job, pad, read_examples
from model import Glan

work = Path(sys.argv[1])
model = Glan(Job.read(work), attention="sdpa").eval()
model.load_state_dict(torch.load(work / "checkpoint.pt", map_location="cpu")["best"]["weights"], strict=False)
examples = read_examples(work / "held-out.jsonl")
batches = [pad([examples[i] for i in batch], torch.device("cpu")) for batch in json.load(sys.stdin)]
with torch.inference_mode():
    model(*batches[0])
    started = time.perf_counter()
    for batch in batches:
        model(*batch)
print(time.perf_counter() - started)
