"""Test drives: the final model, let loose in the simulator."""

import io
from itertools import pairwise

import numpy as np

from ravqbot.data.log import Log, decode_log
from ravqbot.learner import MAX_SEED, Model
from ravqbot.robot import Robot
from ravqbot.sim.conditions import TYPICAL
from ravqbot.sim.geometry import nearest_wall
from ravqbot.sim.simulated import SimulatedRobot
from ravqbot.worlds import World
from ravqbot_shared.config import PilotConfig
from ravqbot_shared.records import DRIVE

TRIAL_STEPS = 4000
TRIALS = 6

_ROOM = [(0, 0), (0, 4.5), (3.5, 4.5), (3.5, 3), (6, 3), (6, 0)]
_PILLAR = [(1.9, 1.5), (1.5, 1.9), (1.9, 2.3), (2.3, 1.9)]  # its corners catch a robot that wanders carelessly
_TURNS = np.linspace(0, 2 * np.pi, 121)
_TRACK = (0.7 + 0.15 * np.cos(3 * _TURNS)) * np.exp(1j * _TURNS)
# A board's log has no map, so these stand in. Both have bends to either side.
PRACTICE_ROOM = World(
    name="an L-shaped room",
    start=(0.45, 1, 90),
    walls=[(*a, *b) for corners in (_ROOM, _PILLAR) for a, b in pairwise([*corners, corners[0]])],
)
PRACTICE_TRACK = World(name="a winding line", start=(0.85, 0, 90), lines=[[(p.real, p.imag) for p in _TRACK.tolist()]])


class _Alone(Robot):
    """It has no teacher, so a file that its profile names is neither needed nor run."""

    def pilot_config(self, teaches: bool = True) -> PilotConfig:
        return super().pilot_config(False)


def trial_drives(log: Log, model: Model) -> list[Log]:
    """A simulated robot keeps its world and wheels. A board's gets a practice world, and new wheels for each drive."""
    info = model.info
    if not info.profile:
        return []
    world = log.world or (PRACTICE_TRACK if info.lines else PRACTICE_ROOM)
    conditions = TYPICAL.drawn(info.profile, info.seed) if log.world else TYPICAL
    if nearest_wall(np.reshape(world.walls, (-1, 4)).astype(float), *world.start[:2])[0] < info.profile.body.radius_m:
        return []  # it is too large for the practice room
    drives = []
    for number in range(1, TRIALS + 1):
        simulated = SimulatedRobot(
            _Alone(info.profile, info.settings, seed=(info.seed + 7919 * number) % MAX_SEED), world, model, conditions
        )
        if number % 2 and log.poses is not None and np.isfinite(log.poses[-1]).all():
            simulated.body.pose[:] = log.poses[-1]  # half of them go on from where it ended
        simulated.record(stream := io.BytesIO())
        simulated.run(DRIVE, TRIAL_STEPS)
        drives.append(decode_log(stream.getvalue(), log.path))
    return drives
