"""Segment rows with a quantiser alone."""

from array import array
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from ravqbot.learner import GAS_KINDS, ONE, Allocator, ObserverSettings, Shape, plan_core, reference
from ravqbot.learner.plan.quantiser import plan_quantiser
from ravqbot.progress import Advance, no_progress
from ravqbot_shared.config import Parts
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
    edges: list[tuple[int, int]]  # a neural gas's
    removed: int  # units that a neural gas made and then lost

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


class Segmenter:
    """A quantiser that is fed a batch at a time, and remembers what happened at each step."""

    def __init__(self, settings: ObserverSettings, width: int) -> None:
        allocator = Allocator()
        core = plan_core(allocator, Shape(width, 0), width)
        quantiser = plan_quantiser(allocator, "quantiser", settings, core["at"]["row"][0], [1] * width)
        self.memory = Memory(allocator.finish("", Parts(core=core, quantiser=quantiser)), reference.load_kernels)
        self.winners, self.owners = array("i"), array("i")
        self.births: list[tuple[int, int]] = []  # the step and the index; a neural gas uses an index again
        self.refused_steps = 0
        self._settings, self._gas, self._width = settings, settings.kind in GAS_KINDS, width
        self._step = self.memory.kernels("quantiser").step

    def region(self, name: str) -> np.ndarray:
        return np.asarray(self.memory.view("quantiser", name))

    def preset(self, models: np.ndarray) -> None:
        """Begin with these models. Only for settings that neither add nor move any."""
        self.region("models")[: models.size] = _q15(models).ravel()
        self.region("count")[0], self.region("winner")[0] = len(models), 0
        if self._gas:
            self.region("degrees")[: len(models)] = 1

    def feed(self, rows: np.ndarray) -> None:
        """`rows` are from 0 to 1."""
        row, count, owner, refused = (self.memory.view("quantiser", n) for n in ("row", "count", "owner", "refused"))
        born = self.memory.view("quantiser", "born") if self._gas else None
        for values in _q15(rows):
            row[:], before = values.data, count[0]
            winner = self._step()
            new = born[0] if born else before if count[0] > before else -1
            if new >= 0:
                self.births.append((len(self.winners), new))
            self.winners.append(winner)
            self.owners.append(owner[0] if winner >= 0 else -1)
            self.refused_steps += refused[0]

    def indexes(self) -> list[int]:
        """Of the models that exist now, oldest first."""
        count, born_at = self.region("count")[0], {index: step for step, index in self.births}
        live = np.flatnonzero(self.region("degrees")).tolist() if self._gas and count > 1 else range(count)
        return sorted(live, key=lambda index: born_at.get(index, -1))

    def models(self) -> np.ndarray:
        """In the order of `indexes`."""
        return self.region("models").reshape(-1, self._width)[self.indexes()] / ONE

    def edges(self) -> list[tuple[int, int]]:
        """Pairs of rows of `models`."""
        if not self._gas:
            return []
        cap, indexes = len(self.region("degrees")), self.indexes()
        ages = self.region("edges").view(np.uint8)[: cap * cap].reshape(cap, cap)[np.ix_(indexes, indexes)]
        return [(one, other) for one, other in np.argwhere(np.triu(ages)).tolist()]

    def latest_winner(self) -> int:
        """As a row of `models`."""
        winner = self.winners[-1]
        return self.indexes().index(winner) if self._gas and winner >= 0 else winner

    def categories(self, rows: np.ndarray, history_rows: int = HISTORY_ROWS) -> Categories:
        """`rows` are all that it was fed.

        Of a neural gas, only the surviving units are reported. Rows that a lost one won go to the nearest of them.
        """
        vectors, born_at = self.models(), {index: step for step, index in self.births}
        births = [born_at[index] for index in self.indexes() if index in born_at]
        winners, owners = np.array(self.winners), np.array(self.owners)
        removed = len(self.births) - len(births)
        if removed:
            numbers = np.full(self._settings.max_models, -1)
            numbers[self.indexes()] = range(len(vectors))
            winners = owners = numbers[winners]
            orphans = (winners < 0) | (np.arange(len(rows)) < np.take(births, winners))
            if orphans.any():
                winners[orphans] = categorize(rows[orphans], self._settings, vectors).winners
        scale = np.sqrt(self._settings.mask or np.ones(self._width))
        histories = [np.flatnonzero(owners == model)[-history_rows:] for model in range(len(vectors))]
        return Categories(
            winners,
            births,
            vectors,
            histories,
            [
                float(np.linalg.norm((rows[h] - v) * scale, axis=1).sum())
                for h, v in zip(histories, vectors, strict=True)
            ],
            np.array([np.linalg.norm((vectors - vector) * scale, axis=1) for vector in vectors]),
            self.refused_steps,
            self.edges(),
            removed,
        )


def categorize(
    rows: np.ndarray,
    settings: ObserverSettings,
    frozen: np.ndarray | None = None,
    history_rows: int = HISTORY_ROWS,
    advance: Advance = no_progress,
) -> Categories:
    """`rows` are from 0 to 1. Given `frozen` models, it uses those, and neither adds nor moves any."""
    width = rows.shape[1]
    if frozen is not None:
        settings = settings.model_copy(update={"adding": False, "learning": False, "max_models": max(2, len(frozen))})
    segmenter = Segmenter(settings, width)
    if frozen is not None:
        segmenter.preset(frozen)
    for first in range(0, len(rows), 4096):
        segmenter.feed(rows[first : first + 4096])
        advance(min(4096, len(rows) - first))

    return segmenter.categories(rows, history_rows)


def _q15(values: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(np.rint(np.clip(values, 0, 1) * ONE), np.intc)
