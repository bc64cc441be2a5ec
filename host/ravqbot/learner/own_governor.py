"""A governor of the user's own: ordinary Python that chooses slots of the learner's pool."""

import sys
import traceback
from array import array
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from ravqbot.errors import RavqbotError, UsageError
from ravqbot.learner.decisions import AT_RANDOM, NO_SLOT, follow, imitator_to_govern
from ravqbot_shared.behaviour import Behaviour
from ravqbot_shared.learner import Imitator


class Row(NamedTuple):
    """The row that is being taught. Its numbers are scaled as the pool's are, from 0 to 1."""

    inputs: np.ndarray
    targets: np.ndarray
    category: int
    step: int  # how many rows were taught before it
    by_person: bool


class Pool:
    """The stored rows. Each array is a copy, with a row for each slot that is filled."""

    def __init__(self, learner: Imitator, seed: int) -> None:
        plan = learner.memory.plan["governor"]
        self.slots, self.updates = plan["slots"], plan["updates"]
        self.rng = np.random.default_rng([seed, learner.taught_steps[0]])
        self._table = np.asarray(learner.memory.view("governor", "pool")).view(np.uint8).reshape(self.slots, -1)
        self._inputs, self._width = plan["inputs"], plan["inputs"] + len(learner.outputs)
        self._filled = learner.governor.filled

    @property
    def filled(self) -> int:
        return int(self._filled[0])

    @property
    def inputs(self) -> np.ndarray:
        return self._table[: self.filled, : self._inputs] / 256

    @property
    def targets(self) -> np.ndarray:
        return self._table[: self.filled, self._inputs : self._width] / 256

    @property
    def categories(self) -> np.ndarray:
        return self._table[: self.filled, self._width].astype(int) - 1


class Keeper(Protocol):
    """It may also have `rehearse(pool)`."""

    def keep(self, row: Row, pool: Pool) -> int | None: ...


@dataclass(frozen=True)
class GovernorFile:
    """Only an option or an argument names one. No setting does, so no stored file can."""

    path: str
    source: bytes

    @classmethod
    def read(cls, path: str | PathLike[str]) -> Self:
        if not Path(path).is_file():
            raise UsageError(f"There is no file {path}. Give your governor's Python file, as examples/governor.py is.")
        return cls(str(path), Path(path).read_bytes())

    def run(self) -> ModuleType:
        """Afresh, so that no trial sees another's variables."""
        module = ModuleType("ravqbot_own_governor")
        module.__file__, sys.modules[module.__name__] = self.path, module  # dataclasses look their module up
        with self.blamed():
            exec(compile(self.source, self.path, "exec"), vars(module))
        return module

    @contextmanager
    def blamed(self) -> Iterator[None]:
        try:
            with redirect_stdout(sys.stderr):  # what it prints is no part of a command's result
                yield
        except (Exception, SystemExit) as error:
            lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == self.path]
            line, cause = lines[-1] if lines else 1, str(error)
            if isinstance(error, SyntaxError) and not lines:
                line, cause = error.lineno or 1, error.msg
            raise RavqbotError(
                f"{self.path}, line {line}: {type(error).__name__}: {cause}. Correct the governor."
            ) from None


OwnGovernor = str | PathLike[str] | GovernorFile | Keeper | Callable[[Row, Pool], int | None]


def require_kept(learner: Behaviour) -> None:
    """For a learner with a user's governor."""
    if not imitator_to_govern(learner).governor.filled[0]:
        raise RavqbotError("The governor has kept no row, so nothing was learned. Have `keep` return a slot for some.")


class Governing:
    """Has a user's governor decide for `learner` from now on. An array put in `decisions` collects what it decides."""

    def __init__(self, learner: Behaviour, governor: OwnGovernor, seed: int) -> None:
        self._learner = imitator_to_govern(learner)
        self._pool = Pool(self._learner, seed)
        self._row = np.asarray(learner.memory.view("core", "row"))
        self.decisions: array[int] | None = None
        code: Any = GovernorFile.read(governor) if isinstance(governor, str | PathLike) else governor
        self._blamed: Callable[[], Any] = nullcontext  # a function's mistake keeps its traceback
        if isinstance(code, GovernorFile):
            self.name, self._blamed, code = Path(code.path).name, code.blamed, code.run()
        else:
            self.name = getattr(code, "__name__", type(code).__name__)
            if isinstance(code, type):
                code = code()
            elif callable(code) and not hasattr(code, "keep"):
                code = SimpleNamespace(keep=code)
        if not callable(getattr(code, "keep", None)):
            raise UsageError(
                f"{self.name} has no function `keep`. Add `def keep(row, pool):`, returning a slot or None."
            )
        self._keep, self._rehearse = code.keep, getattr(code, "rehearse", None)
        follow(self._learner, self._slot, self._picks)

    def _slot(self, winner: int, by_person: int) -> int:
        pool, slot = self._pool, None
        if winner >= 0:
            values, inputs = np.minimum(self._row + 64 >> 7, 255) / 256, pool._inputs
            row = Row(values[:inputs], values[inputs:], winner, self._learner.taught_steps[0], bool(by_person))
            with self._blamed():
                slot = self._keep(row, pool)
        if slot is not None and not _is_slot(slot, free := min(pool.filled + 1, pool.slots)):
            raise RavqbotError(
                f"{self.name}: keep returned {slot!r:.40}, with {pool.filled} of {pool.slots} slots filled. Return a "
                f"whole number from 0 to {free - 1}, or None."
            )
        return self._noted([NO_SLOT if slot is None else int(slot)])[0]

    def _picks(self) -> list[int]:
        pool = self._pool
        picks: list[Any] = [AT_RANDOM]
        if self._rehearse and pool.filled:
            with self._blamed():
                given = self._rehearse(pool)
                picks = list(islice(given, pool.updates + 1)) if np.iterable(given) else [None]
            if len(picks) > pool.updates or not all(_is_slot(pick, pool.filled) for pick in picks):
                raise RavqbotError(
                    f"{self.name}: rehearse returned {given!r:.60}. Return a list of at most {pool.updates} slots, "
                    f"each from 0 to {pool.filled - 1}."
                )
        return self._noted([*map(int, picks), *[NO_SLOT] * (pool.updates - len(picks))])

    def _noted(self, slots: list[int]) -> list[int]:
        if self.decisions is not None:
            self.decisions.extend(slots)
        return slots


def _is_slot(value: object, count: int) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool) and 0 <= int(value) < count
