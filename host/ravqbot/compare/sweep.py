"""Score every variant on every case over many seeds, in parallel, and summarise the scores."""

import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Protocol

import joblib
import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, PlainSerializer

from ravqbot.compare.in_world import SUCCESS
from ravqbot.errors import UsageError
from ravqbot.learner import MAX_SEED, Info, Model, Settings
from ravqbot.learner.own_governor import Governing, GovernorFile
from ravqbot.progress import progress

MAX_TRIALS = 100_000
Z_95 = 1.96
Rounded = Annotated[FiniteFloat, PlainSerializer(lambda value: float(f"{value:.6g}"))]


class Case(Protocol):
    """A scenario, on a table or in a world."""

    @property
    def metric(self) -> str: ...

    def info(self, settings: Settings, seed: int) -> Info: ...

    def score(self, settings: Settings, seed: int, governor: GovernorFile | None = None) -> float: ...


class Row(BaseModel):
    """One variant in one scenario. `low` and `high` bound the 95% confidence interval of `mean`."""

    variant: str
    scenario: str
    mean: Rounded
    low: Rounded
    high: Rounded
    seeds: int
    slots: int = 0
    updates: int = 0
    scores: list[float] = Field(default_factory=list, exclude=True)


def seeds_from(first: int, count: int) -> list[int]:
    return [(first + offset) % (MAX_SEED + 1) for offset in range(count)]


def check(
    variants: Mapping[str, Settings],
    cases: Mapping[str, Case],
    seeds: Sequence[int],
    governors: Mapping[str, GovernorFile],
) -> None:
    """Refuse now what would otherwise fail part of the way through."""
    if (trials := len(variants) * len(cases) * len(seeds)) > MAX_TRIALS:
        raise UsageError(f"That makes {trials} trials, and the limit is {MAX_TRIALS}. Use fewer seeds or variants.")
    for case in cases.values():
        for name, settings in variants.items():
            learner = Model.fresh(case.info(settings, 0)).imitator(name)
            if name in governors:
                Governing(learner, governors[name], 0)


def sweep(
    variants: Mapping[str, Settings],
    cases: Mapping[str, Case],
    seeds: Sequence[int],
    journal: Path | None = None,
    jobs: int = -1,
    governors: Mapping[str, GovernorFile] | None = None,
) -> list[Row]:
    """Each score goes into `journal` as it arrives, and a trial that is there already is not run again.

    `governors` has the user's own, for the variants that have one.
    """
    governors = governors or {}
    cells = {
        (scenario, variant): joblib.hash((version("ravqbot"), case, settings, governors.get(variant)))
        for scenario, case in cases.items()
        for variant, settings in variants.items()
    }
    with _journal(journal) as (scores, note):
        trials = {
            f"{key}-{seed}": (cases[scenario], variants[variant], seed, governors.get(variant))
            for (scenario, variant), key in cells.items()
            for seed in seeds
            if f"{key}-{seed}" not in scores
        }
        parallel = joblib.Parallel(jobs, return_as="generator")
        with progress("Comparing", len(trials)) as advance:
            found_scores = parallel(joblib.delayed(case.score)(*given) for case, *given in trials.values())
            for key, score in zip(trials, found_scores, strict=True):
                note(key, score)
                advance(1)

    rows = []
    for (scenario, variant), key in cells.items():
        case, settings, found = cases[scenario], variants[variant], [scores[f"{key}-{seed}"] for seed in seeds]
        governor = case.info(settings, 0).plan["governor"]
        low, high = (wilson_interval if case.metric == SUCCESS else student_interval)(found)
        if case.metric.endswith("(%)"):
            high = min(high, 100.0)
        figures = {"mean": np.mean(found), "low": max(low, 0), "high": high, "seeds": len(found), "scores": found}
        rows.append(Row.model_validate({"variant": variant, "scenario": scenario, **governor, **figures}))
    return rows


@contextmanager
def _journal(path: Path | None) -> Iterator[tuple[dict[str, float], Callable[[str, float], None]]]:
    """Yields the scores so far, and a function that adds one."""
    scores: dict[str, float] = {}
    if path is None:
        yield scores, scores.__setitem__
        return
    with path.open("a+", buffering=1, errors="replace") as stream:
        stream.seek(0)
        for line in stream:
            with suppress(ValueError, TypeError):  # a line that was cut short is a trial to run again
                key, score = json.loads(line)
                scores[key] = float(score)

        def note(key: str, score: float) -> None:
            scores[key] = score
            stream.write(f"\n{json.dumps([key, score])}")

        yield scores, note


def wilson_interval(scores: Sequence[float]) -> tuple[float, float]:
    """For scores of 0 or 100. Unlike a normal interval, it has a width when every trial succeeds."""
    count, share = len(scores), float(np.mean(scores)) / 100
    middle = count * share + Z_95**2 / 2
    half = Z_95 * math.sqrt(count * share * (1 - share) + Z_95**2 / 4)
    low, high = (middle - half) / (count + Z_95**2), (middle + half) / (count + Z_95**2)
    return 100 * min(low, share), 100 * max(high, share)


def student_interval(scores: Sequence[float]) -> tuple[float, float]:
    # With t = sqrt(freedom) tan(angle), Student's density is proportional to cos(angle) ** (freedom - 1).
    freedom, angles = len(scores) - 1, np.linspace(0, math.pi / 2, 100_001)
    mass = np.cumsum(np.cos(angles) ** (freedom - 1))
    t = math.sqrt(freedom) * math.tan(np.interp(0.95 * mass[-1], mass, angles))
    mean, half = float(np.mean(scores)), t * float(np.std(scores, ddof=1)) / math.sqrt(len(scores))
    return mean - half, mean + half
