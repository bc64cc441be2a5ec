"""The learner with no robot. `ravqbot library` links this as `ravqbot_learner`, beside a model and its kernels.

The kernels work on one memory, so there is one learner, and the module's functions are its methods.
"""

import json
import os
import struct
from array import array
from binascii import crc32
from collections.abc import Sequence
from typing import Any

from ravqbot_shared.formats import CHUNK_HEAD, MODEL, SIGNATURE, read_state, write_learner
from ravqbot_shared.learner import Imitator
from ravqbot_shared.records import DRIVE, FULL
from ravqbot_shared.scaling import LARGEST

from .loader import load_kernels
from .views import scaler_of

_PACKED_MODEL = __file__.rpartition("/")[0] + "/model.rvq"
_OWN_KERNELS = __name__ + ".ravqbot_kernels"  # on a flashed board, the firmware's are for another plan
_REFUSALS = {"model-mismatched": "for other settings or sensors", "model-newer": "from a newer release"}


class _Standalone:
    def __init__(self) -> None:
        with open(_PACKED_MODEL, "rb") as stream:
            stream.seek(struct.calcsize(SIGNATURE))
            self._plan = stream.read(struct.unpack(CHUNK_HEAD, stream.read(8))[1])
        self._learner = Imitator(
            json.loads(self._plan), lambda _, part, words: load_kernels(_, part, words, _OWN_KERNELS)
        )
        self._scaler = scaler_of(self._learner)
        self.load()

    def load(self, path: str = _PACKED_MODEL) -> None:
        """Go on from a .rvq file; by default, from the model that was installed. A refused file changes nothing."""
        state = array("i", range(len(self._learner.memory.state)))
        with open(path, "rb") as stream:
            reason = read_state(stream, self._plan, state)
            chunk = b"" if reason else stream.read()
        if len(chunk) < 12 or chunk[-4:] != struct.pack("<I", crc32(chunk[:-4])):
            found = _REFUSALS.get(reason, "damaged")
            raise ValueError(f"{path} is {found}; `ravqbot library MODEL` builds a package for a model")
        self._learner.memory.state[:] = state
        self._info = chunk[8:-4]
        info = json.loads(self._info)
        outputs = info["outputs"]
        self._max_range = info["max_range"]
        self._drives = outputs["kind"] == "command"
        self._no_echo = None if info["no_echo"] in (None, "none") else float(info["no_echo"])
        self._labels = outputs["labels"] or outputs["names"] if outputs["kind"] == "labels" else None
        # For each output, the values at the levels 0 and 256, unless those are fitted.
        self._spans = [(-128 / 127, 128 / 127)] * 2 if self._drives else list(zip(outputs["low"], outputs["high"]))

    def save(self, path: str) -> None:
        """Write a .rvq file, which appears only once it is whole."""
        with open(path + ".new", "wb") as stream:
            write_learner(stream, MODEL, self._plan, self._learner.memory.state, self._info)
        os.rename(path + ".new", path)

    def learn(self, inputs: Sequence[float], target: Any) -> None:
        """Take a label, or a list of numbers, as the right answer for `inputs`."""
        learner, scaler, label, levels = self._learner, self._scaler, -1, None
        if self._labels:
            if target not in self._labels:
                raise ValueError(f"there is no label {target}; choose from {self._labels}")
            label = self._labels.index(target)
            levels = [255 if each == target else 0 for each in self._labels]
        else:
            _check(target, len(learner.outputs), "targets")
            if self._spans:
                levels = [_level_in_span(value, low, high) for value, (low, high) in zip(target, self._spans)]
            elif scaler:
                for index, value in enumerate(target):
                    scaler.values[len(learner.readings) + index] = max(-LARGEST, min(value, LARGEST))
        self._fill(inputs)
        if scaler:
            scaler.learn(levels, label)
        elif levels:
            learner.observe()
            learner.learn(levels)

    def predict(self, inputs: Sequence[float]) -> Any:
        """A label, or a list of numbers. A robot's model gives the command that it would drive with."""
        learner, scaler = self._learner, self._scaler
        self._fill(inputs)
        if self._drives:
            learner.step(DRIVE, 0, 0)
            return [learner.forward / FULL, learner.turn / FULL]
        (scaler or learner).observe()
        levels = list(learner.outputs)
        if len(levels) == 2:
            learner.remember(levels[0] - 128, levels[1] - 128)
        if self._labels:
            return self._labels[levels.index(max(levels))]
        if scaler and not self._spans:
            scaler.answer()
            return [scaler.values[len(inputs) + index] for index in range(len(levels))]
        return [low + level / 256 * (high - low) for level, (low, high) in zip(levels, self._spans)]

    def _fill(self, inputs: Sequence[float]) -> None:
        readings, full_scale = self._learner.readings, self._learner.memory.plan["core"]["range"]
        _check(inputs, len(readings), "inputs")
        for index, value in enumerate(inputs):
            value = self._max_range if value == self._no_echo else min(value, self._max_range or LARGEST)
            if self._scaler:
                self._scaler.values[index] = max(value, -LARGEST)
            elif value < 0:
                raise ValueError(f"got the input {value}, and this model takes ranges; give none below 0")
            else:
                readings[index] = round(value / self._max_range * full_scale)


def _check(values: Sequence[float], length: int, what: str) -> None:
    if any(value != value for value in values):
        raise ValueError(f"the {what} hold NaN; leave that row out")
    if len(values) != length:
        raise ValueError(f"got {len(values)} {what}; give {length}, or build another package with `ravqbot library`")


def _level_in_span(value: float, low: float, high: float) -> int:
    if not low <= value <= high:
        raise ValueError(f"got the target {value}; give one from {low} to {high}")
    return min(255, round(256 * (value - low) / (high - low)))


_standalone = _Standalone()
learn = _standalone.learn
predict = _standalone.predict
save = _standalone.save
load = _standalone.load
