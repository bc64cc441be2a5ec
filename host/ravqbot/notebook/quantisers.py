"""The quantisers by themselves: `ravqbot.Ravq` and `ravqbot.NeuralGas`."""

from array import array
from collections.abc import Collection, Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from ravqbot.errors import RavqbotError, UsageError, unknown
from ravqbot.offline import categories
from ravqbot.offline.categorize import Categories, Segmenter
from ravqbot.offline.rows import UNNAMED, as_table, by_name, listed

if TYPE_CHECKING:
    from ravqbot.sim.plots import Picture

MAX_INPUTS = 127


class Quantiser:
    """The quantiser of `ravqbot categorize`, a row at a time. It keeps every row, to draw them."""

    def __init__(self, inputs: int | Collection[str], max_range: float | None, given: dict[str, Any]) -> None:
        if max_range is not None and not (isinstance(max_range, int | float | np.number) and 0 < max_range < np.inf):
            raise UsageError(f"max_range is {max_range}. Give one number above 0, or leave it out.")
        self.names = [str(name) for name in listed(inputs, "input", MAX_INPUTS)]
        self.max_range = max_range
        self._settings = categories.checked_settings(given)
        self._segmenter, self._rows = Segmenter(self._settings, len(self.names)), array("d")

    def __getstate__(self) -> dict[str, Any]:
        """Bound kernels cannot be pickled, and the rows make the same models again."""
        return {name: value for name, value in vars(self).items() if name != "_segmenter"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _rows=state["_rows"][:])
        self._segmenter = Segmenter(self._settings, len(self.names))
        self._segmenter.feed(self._seen())

    def step(self, row: ArrayLike | Mapping[str, float]) -> int:
        """Learn one row. Returns the winner's place in `models`, or -1 while there is none."""
        if hasattr(row, "keys") and not hasattr(row, "columns"):  # a dictionary, or a row of a DataFrame
            named: Any = row
            if missing := [name for name in self.names if name not in named]:
                raise unknown("input", missing[0], map(str, named.keys()), "; and give those names as `inputs`")
            row = [named[name] for name in self.names]
        if len(rows := self._scaled(row)) > 1:
            raise UsageError(f"Got {len(rows)} rows, and step takes one. Use fit.")
        self._feed(rows)
        return self._segmenter.latest_winner()

    def fit(self, rows: ArrayLike) -> Self:
        """Learn the rows in order, going on from all that was learned before."""
        if hasattr(rows, "columns") and not self._rows and all(map(UNNAMED.fullmatch, self.names)):
            names = [str(name) for name in rows.columns]
            self.names = names if len(names) == len(self.names) else self.names
        self._feed(self._scaled(rows))
        return self

    @property
    def models(self) -> np.ndarray:
        """A row for each model, oldest first, in the units of the inputs."""
        return self._segmenter.models() * (self.max_range or 1)

    @property
    def winners(self) -> np.ndarray:
        """For each row so far, its winner's place in `models`."""
        return self._found().winners

    @property
    def counts(self) -> np.ndarray:
        """How many rows each model has won."""
        return self._found().counts

    def plot(self, path: str | PathLike[str] | None = None) -> "Picture":
        """The rows and the models, and the winner at each step."""
        from ravqbot.sim.plots import draw_categories, saved  # matplotlib takes half a second

        spans = np.array([(0, self.max_range or 1)] * len(self.names))
        return saved(draw_categories(self._seen(), self._found(), self.names, spans), path)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self.models)} models from {len(self._segmenter.winners)} rows>"

    def _repr_png_(self) -> bytes:
        return self.plot()._repr_png_()

    def _seen(self) -> np.ndarray:
        return np.array(self._rows).reshape(-1, len(self.names))

    def _found(self) -> Categories:
        return self._segmenter.categories(self._seen())

    def _scaled(self, rows: Any) -> np.ndarray:
        values = as_table(by_name(rows, self.names), len(self.names), "inputs")
        if values.min() < 0 or (self.max_range is None and values.max() > 1):
            raise RavqbotError(
                f"The inputs run from {values.min():g} to {values.max():g}. Give none below 0, and if any is above 1, "
                "give the largest as max_range."
            )
        return np.minimum(values / (self.max_range or 1), 1)

    def _feed(self, rows: np.ndarray) -> None:
        self._segmenter.feed(rows)
        self._rows.frombytes(rows.tobytes())


class Ravq(Quantiser):
    """Makes a model when the last `window` rows lie within `epsilon` of their mean, and `delta` from every model.

    `inputs` is a count or a list of names. They run from 0 to 1, or to `max_range`; distances are on the scale 0 to 1.
    """

    def __init__(
        self,
        inputs: int | Collection[str],
        window: int = categories.DEFAULTS["window"],
        epsilon: float = categories.DEFAULTS["epsilon"],
        delta: float = categories.DEFAULTS["delta"],
        *,
        alpha: float = categories.DEFAULTS["alpha"],
        kind: Literal["plain", "adaptive", "experimental"] = "adaptive",
        mask: Sequence[float] | None = None,
        max_models: int = categories.MAX_MODELS,
        max_range: float | None = None,
    ) -> None:
        if kind not in (kinds := ("plain", "adaptive", "experimental")):
            raise unknown("kind of RAVQ", str(kind), kinds)
        given = {"window": window, "epsilon": epsilon, "delta": delta, "alpha": alpha}
        super().__init__(inputs, max_range, given | {"kind": kind, "mask": mask, "max_models": max_models})


class NeuralGas(Quantiser):
    """Grows a unit every `insert_every` rows; given a `threshold`, only while the mean error is above that.

    `inputs` and `max_range` are as for `Ravq`. When a unit dies, the later ones move up in `models`.
    """

    def __init__(
        self,
        inputs: int | Collection[str],
        *,
        insert_every: int = categories.DEFAULTS["insert_every"],
        threshold: float | None = None,
        winner_rate: float = categories.DEFAULTS["winner_rate"],
        neighbour_rate: float = categories.DEFAULTS["neighbour_rate"],
        max_age: int = categories.DEFAULTS["max_age"],
        error_decay: float = categories.DEFAULTS["error_decay"],
        mask: Sequence[float] | None = None,
        max_models: int = categories.GAS_MODELS,
        max_range: float | None = None,
    ) -> None:
        given: dict[str, Any] = (
            {"kind": "gng"} if threshold is None else {"kind": "equilibrium-gng", "threshold": threshold}
        )
        given |= {"winner_rate": winner_rate, "neighbour_rate": neighbour_rate, "error_decay": error_decay}
        given |= {"insert_every": insert_every, "max_age": max_age, "mask": mask, "max_models": max_models}
        super().__init__(inputs, max_range, given)

    @property
    def edges(self) -> list[tuple[int, int]]:
        """Pairs of places in `models`."""
        return self._segmenter.edges()
