"""Compares the corrected interval's width with ppi-python's on the same samples.

Its argument is the samples.jsonl that TestCoverageWithIndependentComments writes.
"""

import json
import sys
from pathlib import Path

import numpy as np
from ppi_py import ppi_mean_ci

LIMIT = 1.05


def width_ratio(line: str) -> float:
    sample = json.loads(line)
    low, high = ppi_mean_ci(
        np.array(sample["labels"], dtype=float),
        np.array(sample["verdicts"], dtype=float),
        np.repeat([1.0, -1.0, 0.0], sample["others"]),
        alpha=0.05,
    )
    return float(sample["width"] / (high - low).item())


def main() -> int:
    ratios = [width_ratio(line) for line in Path(sys.argv[1]).read_text().splitlines()]
    print(f"{len(ratios)} samples: mean ratio {np.mean(ratios):.4f}")
    print(f"from {min(ratios):.4f} to {max(ratios):.4f}")
    return int(max(ratios) > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
