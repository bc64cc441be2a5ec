"""Test drives: the final model, let loose in the simulator."""

import io
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ravqbot.data.log import Log, decode_log
from ravqbot.learner import MAX_SEED, Model
from ravqbot.robot import Robot
from ravqbot.sim.conditions import TYPICAL
from ravqbot.sim.simulated import SimulatedRobot
from ravqbot.worlds import World
from ravqbot_shared.records import DRIVE

TRIAL_STEPS = 3000
TRIALS = 4

_ROOM = [(0, 0), (0, 4.5), (3.5, 4.5), (3.5, 3), (6, 3), (6, 0)]
_PILLAR = [(1.9, 1.5), (1.5, 1.9), (1.9, 2.3), (2.3, 1.9)]  # its corners catch a robot that wanders carelessly
_TURNS = np.linspace(0, 2 * np.pi, 121)
_TRACK = (0.7 + 0.15 * np.cos(3 * _TURNS)) * np.exp(1j * _TURNS)
# For a board's log, which has no map. Both have bends to either side.
PRACTICE_ROOM = World(
    name="an L-shaped room",
    start=(0.45, 1, 90),
    walls=[(*a, *b) for corners in (_ROOM, _PILLAR) for a, b in pairwise([*corners, corners[0]])],
)
PRACTICE_TRACK = World(name="a winding line", start=(0.85, 0, 90), lines=[[(p.real, p.imag) for p in _TRACK.tolist()]])


def trial_drives(log: Log, model: Model) -> list[Log]:
    """A simulated robot keeps its world and wheels. A board's gets a practice world, and new wheels for each drive."""
    info = model.info
    if not info.profile:
        return []
    world = log.world or (PRACTICE_TRACK if info.lines else PRACTICE_ROOM)
    conditions = TYPICAL.drawn(info.profile, info.seed) if log.world else TYPICAL
    # No teacher is asked, and a user's file must never be run.
    robot = replace(Robot.of(info), teacher="")
    drives = []
    for number in range(1, TRIALS + 1):
        simulated = SimulatedRobot(
            replace(robot, seed=(info.seed + 7919 * number) % MAX_SEED), world, model, conditions
        )
        if number % 2 and log.poses is not None and np.isfinite(log.poses[-1]).all():
            simulated.body.pose[:] = log.poses[-1]  # half of them go on from where it ended
        simulated.record(stream := io.BytesIO())
        simulated.run(DRIVE, TRIAL_STEPS)
        drives.append(decode_log(stream.getvalue(), log.path))
    return drives
