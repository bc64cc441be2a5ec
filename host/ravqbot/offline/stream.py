"""The learner with no robot: `ravqbot.Learner`."""

from collections.abc import Collection, Mapping
from numbers import Integral
from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ravqbot import tomlfile
from ravqbot.errors import RavqbotError, UsageError, unknown
from ravqbot.files import as_path
from ravqbot.hardware import MAX_SONARS
from ravqbot.learner import MAX_OUTPUTS, Info, Model, Outputs, Settings, SettingsChoice, load_model
from ravqbot.learner.own_governor import OwnGovernor, require_kept
from ravqbot.offline.lessons import Lesson
from ravqbot.offline.rows import UNNAMED, as_table, by_name, listed, warn_of_lost_digits
from ravqbot.offline.train import Trainer


class Learner:
    """Learns from a stream, a row at a time, and rehearses its rare cases so that they are not forgotten.

    `inputs` is how many numbers there are in a row, or their names. `outputs` is a list of labels, or how many numbers
    there are in a target. `settings` are as for `--set`, such as `{"network.hidden": 8}`. A `governor` of your own is
    a file, an object with `keep`, or that function alone. It is copied and pickled, but not saved.
    """

    def __init__(
        self,
        inputs: int | Collection[str],
        outputs: int | Collection[Any],
        *,
        max_range: float | None = None,
        target_range: tuple[float, float] | None = None,
        settings: Mapping[str, Any] | Settings | None = None,
        seed: int = 1,
        governor: OwnGovernor | None = None,
    ) -> None:
        if not isinstance(settings, Settings):
            settings = SettingsChoice.of(settings).load()
        if max_range is not None and not max_range > 0:
            raise UsageError(f"max_range is {max_range}. Give a number above 0, or leave it out.")
        if settings.for_table(False).inputs.knee != "fitted":
            max_range, target_range = max_range or 1, target_range or (-1, 1)
        info = {
            "settings": settings,
            "seed": seed,
            "sensors": [str(name) for name in listed(inputs, "input", MAX_SONARS)],
            "max_range": max_range or 0,
            "outputs": _meaning(outputs, target_range),
        }
        self._bind(
            Model.fresh(tomlfile.check(Info, info, "Bad learner").changed(settings, int(seed))), governor=governor
        )

    def _bind(self, model: Model, source: object = "This", governor: OwnGovernor | None = None) -> None:
        self._trainer, self._governor = Trainer(model, source, governor), governor
        meaning = model.info.outputs
        self._labels = np.array(
            meaning.labels or meaning.names, object if len(set(map(type, meaning.labels))) > 1 else None
        )
        self._indexes = {
            label: index for labels in (meaning.names, meaning.labels) for index, label in enumerate(labels)
        }

    @property
    def model(self) -> Model:
        """A copy of what it has learned."""
        return self._trainer.model

    @classmethod
    def load(cls, path: str | PathLike[str], governor: OwnGovernor | None = None) -> Self:
        """A model from `save`, a board, `ravqbot replay` or `ravqbot sim`."""
        learner = cls.__new__(cls)
        learner._bind(load_model(as_path(path, "a model's file")), path, governor)
        return learner

    def save(self, path: str | PathLike[str]) -> None:
        self.model.save(as_path(path, "a model's file"))

    def __getstate__(self) -> tuple[Model, OwnGovernor | None]:
        return self.model, self._governor

    def __setstate__(self, state: tuple[Model, OwnGovernor | None]) -> None:
        self._bind(state[0], governor=state[1])

    def fit(self, rows: ArrayLike, targets: ArrayLike) -> Self:
        """Learn the rows in order, going on from all that was learned before."""
        trainer = self._trainer
        readings, encoded = self._readings(rows), self._targets(targets)
        if len(readings) != len(encoded):
            raise RavqbotError(f"Got {len(readings)} rows and {len(encoded)} targets. Give a target for each row.")
        if (
            hasattr(rows, "columns")
            and all(map(UNNAMED.fullmatch, trainer.info.sensors))
            and not trainer.learner.taught_steps[0]
        ):
            trainer.info = trainer.info.model_copy(update={"sensors": [str(name) for name in rows.columns]})
        trainer.teach(Lesson(trainer.info, readings, encoded))
        return self

    def predict(self, rows: ArrayLike) -> np.ndarray:
        """A label, or a row of numbers, for each row."""
        meaning = self._trainer.info.outputs
        values = meaning.decode(self._outputs(rows))
        return self._labels[values] if meaning.kind == "labels" else values

    def scores(self, rows: ArrayLike) -> np.ndarray:
        """For each row, every label's share of the network's output. The shares add up to 1."""
        if self._trainer.info.outputs.kind != "labels":
            raise UsageError("This learner gives numbers, and only labels have scores. Use predict.")
        levels = self._outputs(rows) + 1.0
        return np.asarray(levels / levels.sum(axis=1, keepdims=True))

    def _outputs(self, rows: ArrayLike) -> np.ndarray:
        readings = self._readings(rows)
        if not self._trainer.learner.taught_steps[0]:
            raise RavqbotError("This learner has been taught nothing, so it could only guess. Call fit first.")
        if self._governor is not None:
            require_kept(self._trainer.learner)
        return self._trainer.predict(readings)

    def _readings(self, rows: ArrayLike) -> np.ndarray:
        info = self._trainer.info
        values = as_table(by_name(rows, info.sensors), len(info.sensors), "inputs")
        if info.no_echo not in (None, "none"):
            values = np.where(values == float(str(info.no_echo)), info.max_range, values)
        if not info.fitted and values.min() < 0:
            raise RavqbotError(
                f"The inputs go down to {values.min():g}, and this model takes ranges. Give none below 0."
            )
        if info.fitted:
            warn_of_lost_digits(values, info.sensors)
        elif info.profile and (ranges := values[:, : len(info.ranges)]).max(initial=0) < 20 and (ranges % 1).any():
            raise RavqbotError(f"The ranges reach only {ranges.max():g}. Give a robot's model millimetres, not metres.")
        return info.readings(values)

    def _targets(self, targets: ArrayLike) -> np.ndarray:
        meaning = self._trainer.info.outputs
        if meaning.kind == "labels":
            labels, known = np.asarray(targets, object).ravel().tolist(), self._indexes
            try:
                return meaning.encode(np.array([known[each if each in known else str(each)] for each in labels], int))
            except (KeyError, TypeError) as error:
                raise unknown("label", str(error.args[0]), meaning.names) from None
        values = as_table(by_name(targets, meaning.names, False), len(meaning.names), "targets")
        if np.isinf(values).any():
            raise RavqbotError(f"Row {np.isinf(values).any(axis=1).argmax()} of the targets is infinite. Drop it.")
        if meaning.fitted:
            warn_of_lost_digits(values, meaning.names)
        else:
            low, high = np.array(meaning.low or [-1]), np.array(meaning.high or [1])
            if ((values < low) | (values > high)).any():
                raise RavqbotError(
                    f"The targets run from {values.min():g} to {values.max():g}, and this learner's from {low.min():g} "
                    f"to {high.max():g}. Make one with a wider target_range."
                )
        return meaning.encode(values)


def _meaning(outputs: int | Collection[Any], target_range: tuple[float, float] | None) -> Outputs:
    values = listed(outputs, "output", MAX_OUTPUTS)
    if not isinstance(outputs, Integral):
        typed = [value if isinstance(value, int | float) else str(value) for value in values]
        names = [str(value) for value in values]
        return tomlfile.check(
            Outputs, {"kind": "labels", "names": names, "labels": [] if typed == names else typed}, "Bad labels"
        )
    if target_range is None:
        return Outputs(kind="numbers", names=values)
    low, high = target_range
    if not -np.inf < low < high < np.inf:
        raise UsageError(f"The target range is {low:g} to {high:g}. Give the lowest target, and then the highest.")
    return Outputs(kind="numbers", names=values, low=[low] * len(values), high=[high] * len(values))
