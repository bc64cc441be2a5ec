"""Measure what each line sensor gives over the floor and over a line."""

import numpy as np

from ravqbot.board.connection import Witness
from ravqbot.board.repl import Repl
from ravqbot.compiler.bundle import EXTRAS_MODULE
from ravqbot.compiler.parts import sensors_config
from ravqbot.errors import RavqbotError
from ravqbot.hardware import Profile
from ravqbot.robot import Robot

MIN_CONTRAST = 0.1  # of the darker level
MIN_TO_NOISE = 4
SAME_SHARE = 0.1  # levels within this much of their span need no new profile


def with_measured_lines(repl: Repl, robot: Robot, witness: Witness) -> Profile | None:
    """None if the witness has no line to hand."""
    groups, mounts = robot.profile.measuring("line"), robot.profile.lines
    repl.run(f"from {EXTRAS_MODULE} import raw_values")

    def sample() -> np.ndarray:
        return np.hstack([repl.call("raw_values", sensors_config(robot, each)) for each in groups]).astype(float)

    leftmost = int(np.argmax([mount.y_m for mount in mounts]))
    seen = []
    for shaded in ([], list(range(len(mounts))), [leftmost]):
        if not witness.shade([mounts[index].name for index in shaded]):
            return None
        seen.append(sample())
    witness.shade(None)
    floor, line, one = (np.median(values, axis=0) for values in seen)
    noise = np.maximum(seen[0].std(axis=0), seen[1].std(axis=0))
    least = np.maximum(MIN_CONTRAST * np.maximum(floor, line), MIN_TO_NOISE * noise)
    for index in np.flatnonzero(np.abs(line - floor) <= least):
        raise RavqbotError(
            f"{mounts[index].name} gives {floor[index]:.0f} over the floor and {line[index]:.0f} over the line. Use "
            "matt black tape on a pale floor, and check its pin, and that it is a few millimetres up."
        )
    if (darkest := int(np.argmax((one - floor) / (line - floor)))) != leftmost:
        raise RavqbotError(
            f"{mounts[darkest].name} saw the line under {mounts[leftmost].name}. Correct the order of their pins."
        )
    levels = iter(np.rint([floor, line]).astype(int).T.tolist())
    sensors = [
        each.model_copy(
            update={"channels": [c.model_copy(update={"levels": tuple(next(levels))}) for c in each.channels]}
        )
        if each in groups
        else each
        for each in robot.profile.sensors
    ]
    return robot.profile.model_copy(update={"sensors": sensors})


def _levels(profile: Profile) -> np.ndarray:
    return np.reshape([pair for sensors in profile.measuring("line") for pair in sensors.levels], (-1, 2))


def describe_lines(profile: Profile) -> str:
    return "floor and line at " + ", ".join(f"{floor} and {line}" for floor, line in _levels(profile))


def lines_differ(measured: Profile, before: Profile) -> bool:
    now = _levels(measured)
    return bool((np.abs(now - _levels(before)) > SAME_SHARE * np.abs(np.diff(now))).any())
