"""Run kernels and learners in a board's RAM. What is installed on the board stays as it is."""

import base64
import json
from array import array
from binascii import crc32
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ravqbot.board import Repl
from ravqbot.board.flash import identify
from ravqbot.board.repl import PIECE_BYTES, board_source, in_pieces
from ravqbot.compiler import bundle
from ravqbot.errors import RavqbotError
from ravqbot.hardware import chip_of
from ravqbot.learner import Model, encode
from ravqbot.offline.lessons import Lesson
from ravqbot.progress import Advance, no_progress
from ravqbot_shared.config import PilotConfig, Plan

_RESULT_WORDS = 768
_MAX_ROWS_PER_PIECE = 32  # so that the board is never silent for long


@dataclass(frozen=True)
class KernelRun:
    times_us: list[int]
    results: list[int | None]
    state_checksum: int


class Workbench:
    def __init__(self, repl: Repl) -> None:
        self.repl = repl
        self.target = identify(repl)
        self._modules: bundle.Files = {}
        repl.run(board_source("trials") + "\nmount()")

    def run_kernel(
        self, plan: Plan, part: str, call: tuple[Any, ...], words: "array[int]", feed_at: int, feed: np.ndarray
    ) -> KernelRun:
        """Make `call` once for each row of `feed`, after copying that row into the memory at `feed_at`."""
        data = {"memory": words.tobytes(), "feed": feed.astype("<i4").tobytes()}
        self._load(bundle.kernel_files(plan, [part], self.target.architecture), data)
        times_us, results = self.repl.call("time_kernel", part, call[0], call[1:], feed_at, feed.shape[1])
        return KernelRun(times_us, results, self.repl.call("result_checksum", 0, plan["state_words"]))

    def run_steps(
        self, model: Model, pilot: PilotConfig, mode: int, readings: np.ndarray
    ) -> tuple[list[int], int, Model]:
        """Step a robot through `readings`: each step's time, the bytes allocated, and the resulting model."""
        data = {"pilot": json.dumps(pilot).encode(), "feed": readings.astype("<i4").tobytes()}
        self._load_learner(model, ["ravqbot_shared.pilot", f"ravqbot_shared.teachers.{pilot['teacher']['kind']}"], data)
        times_us, allocated = self.repl.call("time_steps", mode)
        return times_us, allocated, self._result(model)

    def teach(self, model: Model, lesson: Lesson, advance: Advance = no_progress) -> Model:
        fitted = model.info.fitted
        self._load_learner(model, ["ravqbot_firmware.views"] * fitted, {})
        columns = [lesson.readings, lesson.targets, *[lesson.persons_rows[:, None]] * (not fitted)]
        row_words, kind = sum(column.shape[1] for column in columns), np.dtype("<f4" if fitted else "<u2")
        step = min(_MAX_ROWS_PER_PIECE, PIECE_BYTES // (kind.itemsize * row_words))

        def pieces() -> Iterator[bytes]:
            for start in range(0, len(lesson.readings), step):
                rows = np.hstack([column[start : start + step] for column in columns])
                yield rows.astype(kind).tobytes()
                advance(len(rows))

        if fitted:
            self.repl.stream("teach_fitted", pieces(), row_words, model.info.outputs.fitted)
        else:
            self.repl.stream("teach", pieces(), row_words)
        return self._result(model)

    def read_result(self, start: int, end: int) -> bytes:
        """Words of the memory that the last run left."""
        spans = [(first, min(end, first + _RESULT_WORDS)) for first in range(start, end, _RESULT_WORDS)]
        data = b"".join(base64.b64decode(self.repl.call("result_text", *span)) for span in spans)
        if crc32(data) != self.repl.call("result_checksum", start, end):
            raise RavqbotError("The board's result was damaged on its way here. Try again, or another cable.")
        return data

    def _result(self, model: Model) -> Model:
        return replace(model, state=self.read_result(0, model.plan["state_words"]))

    def _load_learner(self, model: Model, modules: list[str], data: bundle.Files) -> None:
        if chip := chip_of(self.target.machine):
            bundle.check_fits(model.plan, chip, copies=2)
        files = bundle.code_files(model.plan, self.target.architecture, ["ravqbot_firmware.loader", *modules])
        self._load(files, data | {"plan": encode(model.plan), "state": model.state})

    def _load(self, modules: bundle.Files, data: bundle.Files) -> None:
        if modules.keys() != self._modules.keys():  # what is left would split the free RAM
            self.repl.call("unload")
            self._modules = {}
        files = {name: code for name, code in modules.items() if self._modules.get(name) != code} | data
        self._modules = modules
        pieces = [piece for content in files.values() for piece in in_pieces(content)]
        self.repl.stream("load", pieces, [(name, len(content)) for name, content in files.items()])
