"""Segment rows with a quantiser alone."""

from array import array
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from ravqbot import reference
from ravqbot.plan import ONE, Layout, Shape, plan_core, plan_quantiser
from ravqbot.progress import Advance, no_progress
from ravqbot.settings import Observer
from ravqbot_shared.memory import Memory

HISTORY_ROWS = 5


@dataclass(frozen=True)
class Categories:
    """Vectors are on the rows' 0-1 scale, and distances are weighted by the mask."""

    winners: np.ndarray  # for each row; -1 before the first model
    births: list[int]  # the step at which each model was made; empty for frozen ones
    models: np.ndarray
    histories: list[np.ndarray]  # the steps of each model's latest rows, oldest first
    incompatibility: list[float]  # the summed distance of each model from its history
    distances: np.ndarray  # between models
    refused_steps: int  # on which a new model was turned down because of the cap

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.winners[self.winners >= 0], minlength=len(self.models))

    @property
    def changes(self) -> np.ndarray:
        """The steps at which the winner changed."""
        return np.flatnonzero(np.diff(self.winners, prepend=-1))

    def commonest(self, labels: np.ndarray) -> list[Any]:
        """For each model, the commonest of the labels of the rows that it won; None if it won none."""
        tallies = [Counter(labels[self.winners == model].tolist()) for model in range(len(self.models))]
        return [tally.most_common(1)[0][0] if tally else None for tally in tallies]


def categorize(
    rows: np.ndarray,
    settings: Observer,
    frozen: np.ndarray | None = None,
    history_rows: int = HISTORY_ROWS,
    advance: Advance = no_progress,
) -> Categories:
    """`rows` are from 0 to 1. Given `frozen` models, it uses those, and neither adds nor moves any."""
    width = rows.shape[1]
    if frozen is not None:
        settings = settings.model_copy(update={"adding": False, "learning": False, "max_models": len(frozen)})
    layout = Layout()
    core = plan_core(layout, Shape(width, 0), 0, width)
    quantiser = plan_quantiser(layout, "quantiser", settings, core["at"]["row"][0], [1] * width)
    memory = Memory(layout.finish("", core=core, quantiser=quantiser), reference.load_kernels)
    row, models, count, owner, refused = (
        memory.view("quantiser", n) for n in ("row", "models", "count", "owner", "refused")
    )
    if frozen is not None:
        models[:] = array("i", _q15(frozen).ravel().tolist())
        count[0] = len(frozen)
        memory.view("quantiser", "winner")[0] = 0

    step = memory.kernels("quantiser").step
    winners, owners, births, refused_steps = array("i"), array("i"), list[int](), 0
    for first in range(0, len(rows), 4096):
        batch = _q15(rows[first : first + 4096])
        for values in batch:
            row[:], before = values.data, count[0]
            winners.append(step())
            owners.append(owner[0] if winners[-1] >= 0 else -1)
            refused_steps += refused[0]
            if count[0] > before:
                births.append(len(winners) - 1)
        advance(len(batch))

    vectors = np.asarray(models).reshape(-1, width)[: count[0]] / ONE
    scale = np.sqrt(settings.mask or np.ones(width))
    histories = [np.flatnonzero(np.asarray(owners) == model)[-history_rows:] for model in range(len(vectors))]
    return Categories(
        np.asarray(winners),
        births,
        vectors,
        histories,
        [float(np.linalg.norm((rows[h] - v) * scale, axis=1).sum()) for h, v in zip(histories, vectors, strict=True)],
        np.array([np.linalg.norm((vectors - vector) * scale, axis=1) for vector in vectors]),
        refused_steps,
    )


def _q15(values: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(np.rint(np.clip(values, 0, 1) * ONE), np.intc)
