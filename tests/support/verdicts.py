"""How often the report's verdict is right. `python tests/support/verdicts.py FIRST_SEED SEEDS` prints the table."""

import io
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from ravqbot.data.log import decode_log
from ravqbot.learner import SettingsChoice
from ravqbot.offline.rebuild import rebuild
from ravqbot.report.scene import Scene
from ravqbot.report.verdict import judge
from ravqbot.robot import RobotChoice
from ravqbot.sim.conditions import TYPICAL
from ravqbot.sim.simulated import SimulatedRobot
from ravqbot.teachers import teacher_kind
from ravqbot.worlds import load_world
from ravqbot_shared.records import DRIVE, TEACH

LESSON_STEPS, LOGGED_STEPS, JUDGED_STEPS = (200, 600, 1500, 3000), 1500, 4000
FILES = {
    "circle.py": "def teach(r):\n    return 0.6, 0.7\n",
    "straight.py": "def teach(r):\n    return 1, 0\n",
    "holds.py": "def teach(r):\n    return 3 * (r['front'] - 0.4), 0\n",
    "door.py": (
        "def teach(r):\n    if r['left'] < 0.7 and r['right'] < 0.7:\n        return 0, 0\n"
        "    return 1, -3 * (min(r['right'], 0.75 * r['front_right']) - 0.37)\n"
    ),
    "door.toml": (
        "start = [0.5, 0.45, 0]\nwalls = [[0, 0, 8, 0], [8, 0, 8, 3], [8, 3, 0, 3], [0, 3, 0, 0]]\n"
        "boxes = [[4, 0.95, 4.4, 3]]\n"
    ),
}
# A group, a board, a teacher, a world and any settings.
SETUPS = [
    ("people", "pico-5", "person-keys", "two-rooms"),
    ("people", "pico-5", "person-stick", "office"),
    ("people", "pico-3", "person-stick", "box"),
    ("people", "pico-5", "person-keys", "cave"),
    ("teachers", "pico-5", "wall-follow", "two-rooms"),
    ("teachers", "pico-3", "wall-follow", "office"),
    ("teachers", "pico-5", "wall-follow-right", "cave"),
    ("teachers", "pico-5", "wall-follow", "two-rooms", "governor.kind=none"),
    ("teachers", "pico-5", "avoid", "cluttered"),
    ("teachers", "pico-5", "wander", "two-rooms"),
    ("teachers", "pico-3", "bounce", "box"),
    ("one sonar", "xrp", "bounce", "box"),
    ("one sonar", "picogo", "bounce", "two-rooms"),
    ("one sonar", "kitronik-arp", "person-stick", "box"),
    ("lines", "xrp", "line-follow", "peanut"),
    ("lines", "pololu-3pi", "line-follow", "clover"),
    ("lines", "picogo", "person-stick", "peanut"),
    ("one command", "pico-5", "circle.py", "box"),
    ("one command", "pico-5", "straight.py", "two-rooms"),
    ("stopping", "xrp", "holds.py", "box"),
    ("stopping", "pico-5", "door.py", "door.toml"),
]


def robot_of(setup, seed, folder):
    _, board, teacher, world, *settings = setup
    for name, text in FILES.items():
        (folder / name).write_text(text)
    teacher, world = (str(folder / name) if name in FILES else name for name in (teacher, world))
    place, choice = load_world(world), SettingsChoice.of(dict(each.split("=") for each in settings))
    robot, _ = RobotChoice(board, teacher, choice, seed).load_with(None, None, place)
    simulated = SimulatedRobot(robot, place, None, TYPICAL)
    simulated.keeps_trail = True
    return simulated


def how_it_drives(simulated, setup, teacher):
    """Well, passably or badly: by the simulator's own counts, against its teacher's over as many steps."""
    own, usual = simulated.run(DRIVE, JUDGED_STEPS), teacher["outcome"]
    path = np.reshape(simulated.trail, (-1, 5))[-JUDGED_STEPS:, :2]
    if own.collisions:
        return "badly"
    if setup[0] == "stopping":
        return "well" if np.linalg.norm(path[-1] - teacher["place"]) < 0.5 and own.guard_steps <= 80 else "badly"
    # Rounded down, since its count begins in the middle of a lap.
    laps = int(0.7 * usual.laps) if teacher_kind(simulated.robot.script).laps else 0
    if own.stuck_s or is_circle(path) or own.laps < laps or own.guard_steps > JUDGED_STEPS // 10:
        return "badly"
    for grade, more_guard_steps, distance in (("well", 80, 0.8), ("passably", 160, 0.7)):
        if own.guard_steps <= usual.guard_steps + more_guard_steps and own.distance_m >= distance * usual.distance_m:
            return grade
    return "badly"


def is_circle(path):
    *centre, _ = np.linalg.lstsq(np.column_stack([2 * path, np.ones(len(path))]), np.square(path).sum(axis=1))[0]
    return np.linalg.norm(path - centre, axis=1).std() < 0.05


def cases(seeds, folder):
    """Each is a setup, a lesson's length, whether the log includes driving, the log, and how the robot then drove."""
    for setup, seed in product(SETUPS, seeds):
        guide = robot_of(setup, seed, folder)
        teacher = {"outcome": guide.run(TEACH, JUDGED_STEPS), "place": guide.body.pose[:2]}
        for index, steps in enumerate(LESSON_STEPS):
            simulated, stream, driven = robot_of(setup, seed, folder), io.BytesIO(), (index + seed) % 2
            simulated.record(stream)
            simulated.run(TEACH, steps)
            simulated.run(DRIVE, LOGGED_STEPS * driven)
            log = decode_log(stream.getvalue(), Path("run.rvlog"))
            yield setup, steps, bool(driven), log, how_it_drives(simulated, setup, teacher)


def tally(seeds):
    """Counts of (kind of log or of robot, level, how it drove). Each log is judged with its map, and as a board's."""
    counts = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for setup, _, driven, log, grade in cases(seeds, Path(folder)):
            rebuilt = rebuild(log)
            for source, shown in (("simulated", log), ("no poses", replace(log, world=None, poses=None))):
                level = judge(Scene(shown, rebuilt)).level
                kinds = ("all", f"{source}, {'driven' if driven else 'lesson only'}", setup[0])
                counts.update((kind, level, grade) for kind in kinds)
    return counts


def table(counts):
    yield "| Logs | Judged | Ready | Then drove well | Passably | Badly | All that drove well | Of those, ready |"
    for kind in dict.fromkeys(kind for kind, _, _ in counts):
        own = Counter({key[1:]: count for key, count in counts.items() if key[0] == kind})
        ready = [own["ready", grade] for grade in ("well", "passably", "badly")]
        well = sum(count for (_, grade), count in own.items() if grade == "well")
        cells = kind, own.total(), sum(ready), *ready, well, f"{ready[0] / max(1, well):.0%}"
        yield f"| {' | '.join(map(str, cells))} |"


if __name__ == "__main__":
    first, number = map(int, sys.argv[1:])
    print(*table(tally(range(first, first + number))), sep="\n")
