"""Which differences hold seed by seed. Variants share their seeds, so this sees more than overlapping intervals do."""

import math
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from ravqbot.compare.sweep import Rounded, Row

SIGNIFICANT = 0.05


class Difference(BaseModel):
    """A variant's scores less those of the first variant, and on how many seeds it did better, the same and worse."""

    scenario: str
    variant: str
    against: str
    mean: Rounded
    better: int
    same: int
    worse: int
    p: float
    verdict: str  # better, worse or unclear


def lower_is_better(metric: str) -> bool:
    return "error" in metric


def differences(rows: Sequence[Row], metric: str) -> list[Difference]:
    firsts: dict[str, Row] = {}
    found = []
    for row in rows:
        if (first := firsts.setdefault(row.scenario, row)) is row:
            continue
        gaps = np.subtract(row.scores, first.scores)
        gains = -gaps if lower_is_better(metric) else gaps
        better, worse = int((gains > 1e-9).sum()), int((gains < -1e-9).sum())
        p = sign_test(better, worse)
        found.append(
            Difference(
                scenario=row.scenario,
                variant=row.variant,
                against=first.variant,
                mean=gaps.mean(),
                better=better,
                same=len(gaps) - better - worse,
                worse=worse,
                p=p,
                verdict="unclear" if p >= SIGNIFICANT else "better" if better > worse else "worse",
            )
        )
    return found


def sign_test(better: int, worse: int) -> float:
    """The chance that a fair coin splits as unevenly, either way."""
    count = better + worse
    return min(1.0, 2 * sum(math.comb(count, heads) for heads in range(min(better, worse) + 1)) / (1 << count))
