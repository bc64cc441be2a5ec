"""Teach a recording in one pass, and score its last quarter or another one."""

from dataclasses import dataclass, replace

import numpy as np

from ravqbot.compare.scenarios import SLIPS, Scenario
from ravqbot.errors import RavqbotError, UsageError
from ravqbot.learner import Info, Settings
from ravqbot.learner.own_governor import GovernorFile
from ravqbot.offline.lessons import Lesson
from ravqbot.offline.train import predict, train

MIN_ROWS = 8


@dataclass(frozen=True)
class TableCase:
    lesson: Lesson
    scenario: Scenario
    test_rows: int = 0  # at the lesson's end

    def __post_init__(self) -> None:
        if self.scenario.kind == "corrected":
            raise UsageError("The scenario `corrected` needs a simulated robot. Leave out it, or the table.")
        if (rows := len(self.lesson.readings)) < MIN_ROWS:
            raise RavqbotError(f"There are {rows} rows, and teaching and scoring take {MIN_ROWS}. Record some more.")
        if self.lesson.info.outputs.kind == "labels":
            taught = self.lesson.targets[: self.split].max(axis=0).tolist()
            if untaught := [
                name for name, known in zip(self.lesson.info.outputs.names, taught, strict=True) if not known
            ]:
                raise RavqbotError(
                    f"The label {', '.join(map(repr, untaught))} is only in the test rows, so nothing can learn it. "
                    + (
                        "Teach it too."
                        if self.test_rows
                        else "Those are the last quarter. Give others with --test FILE."
                    )
                )

    @property
    def split(self) -> int:
        rows = len(self.lesson.readings)
        return rows - self.test_rows if self.test_rows else rows * 3 // 4

    @property
    def metric(self) -> str:
        return "balanced accuracy (%)" if self.lesson.info.outputs.kind == "labels" else "mean error"

    def info(self, settings: Settings, seed: int) -> Info:
        return self.lesson.changed(settings, seed).info

    def score(self, settings: Settings, seed: int, governor: GovernorFile | None = None) -> float:
        lesson, split = self.lesson.changed(settings, seed), self.split
        rows, targets = self.taught(lesson.targets[:split], np.random.default_rng(seed))
        model, meaning = (
            train(replace(lesson.rows(rows), targets=targets), governor=governor).model,
            lesson.info.outputs,
        )
        score = meaning.score(lesson.targets[split:], predict(model, lesson.readings[split:]))
        return 100 * score if meaning.kind == "labels" else score

    def taught(self, targets: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Which row the scenario teaches at each step, and with what target."""
        kind, rows = self.scenario.kind, np.arange(len(targets))
        choices, chosen, counts = np.unique(targets, axis=0, return_inverse=True, return_counts=True)
        chosen = chosen.ravel()
        if kind == "changed":
            # Labels are rotated by one; numbers are mirrored.
            mirror = 255 if targets.dtype == np.uint8 else targets.min(axis=0) + targets.max(axis=0)
            other = np.roll(targets, 1, axis=1) if self.lesson.info.outputs.kind == "labels" else mirror - targets
            return np.tile(rows, 2), np.concatenate([other, targets])
        if kind in SLIPS:
            chance, steps = SLIPS[kind]
            for start in np.flatnonzero(rng.random(len(rows)) < chance):
                chosen[start : start + steps] = rng.integers(len(choices))
        elif kind != "plain":
            flood = rows[-1:] if kind == "parked" else rows[chosen == counts.argmax()]
            rows = np.concatenate([rows, np.resize(flood, self.scenario.flood_steps)])
        return rows, choices[chosen[rows]]
