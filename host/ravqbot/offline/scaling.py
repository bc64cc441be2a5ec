"""The board's own scaling code, compiled for the host."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import njit
from numba.extending import overload, register_jitable

from ravqbot_shared import scaling
from ravqbot_shared.learner import Imitator


@overload(scaling.single)
def _single(value: float) -> Callable[[float], Any]:
    def rounded(value: float) -> Any:
        return np.float32(value)

    return rounded


for _name, _helper in vars(scaling).items():
    if _name.startswith("_") and callable(_helper):
        register_jitable(_helper)

_compiled = cache(njit(cache=True))


def scaler_of(learner: Imitator) -> scaling.Scaler:
    return scaling.Scaler(learner, lambda region, kind: np.asarray(region).view(kind), _compiled)
