"""MicroPython cannot cast a memoryview, so a scaler's floats and bytes are laid over the learner's words."""

from typing import Any

import uctypes

from ravqbot_shared.learner import Imitator
from ravqbot_shared.scaling import Scaler


def _typed(words: memoryview, kind: str) -> Any:
    address = uctypes.addressof(words)
    if kind == "f":
        layout: Any = {"floats": (uctypes.ARRAY, uctypes.FLOAT32 | len(words))}
        return uctypes.struct(address, layout).floats
    return uctypes.bytearray_at(address, 4 * len(words)) if kind == "B" else words


def scaler_of(learner: Imitator) -> "Scaler | None":
    return Scaler(learner, _typed, lambda function: function) if "fitted" in learner.memory.plan["core"] else None
