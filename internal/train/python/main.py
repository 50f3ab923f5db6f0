"""Fits GLAN to the job in a folder, and leaves two networks and result.json there."""

import json
import sys
from pathlib import Path

import torch

from export import export, quantize
from fit import Fit
from job import Job, pad, read_examples

# The Go side checks its own answers against this many of PyTorch's.
REFERENCES = 48


def main(folder: Path) -> None:
    held_out = read_examples(folder / "held-out.jsonl")
    fit = Fit(Job.read(folder), folder, read_examples(folder / "examples.jsonl"), held_out)
    fit.run()

    cpu = torch.device("cpu")
    model = fit.model.to(cpu).eval()
    with torch.no_grad():
        places = range(0, len(held_out), -(-len(held_out) // REFERENCES))
        references = {i: model(*pad([held_out[i]], cpu)).softmax(1)[0].tolist() for i in places}
        export(model, pad(held_out[:2], cpu), folder / "float.onnx")
    quantize(folder / "float.onnx", folder / "int8.onnx")

    result = {
        "steps": fit.steps,
        "candidates": fit.candidates,
        "chosen": fit.best["name"],
        "probabilities": fit.best["probabilities"],
        "references": references,
    }
    partial = folder / "result.part"
    partial.write_text(json.dumps(result))
    partial.replace(folder / "result.json")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
