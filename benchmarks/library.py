"""Time the library's calls beside their peers', as CPU time in one process.

The peers are scikit-learn, aitk (for aitk.robots) and ir-sim. Any that is not installed is left out.
"""

import io
import math
import tempfile
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from importlib.util import find_spec
from itertools import cycle
from pathlib import Path

import numpy as np
import yaml

from ravqbot import Learner, NeuralGas, Ravq, Simulation
from ravqbot.hardware import load_profile
from ravqbot.worlds import load_world

Calls = dict[str, Callable[[], object]]
INPUTS, HIDDEN, LABELS = 5, 16, [0, 1, 2, 3]
BOARD, WORLD = "pico-5", "two-rooms"
ROUNDS, CALLS = 7, 300


def times_us(calls: Calls) -> dict[str, float]:
    """The median over rounds in which the calls take turns, so that a busy spell slows them alike."""
    found: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(1 + ROUNDS):
        for name, call in calls.items():
            began_s = time.process_time()
            for _ in range(CALLS):
                call()
            found[name].append(1e6 * (time.process_time() - began_s) / CALLS)
    return {name: float(np.median(times[1:])) for name, times in found.items()}


def show(title: str, ours: Calls, peers: Calls) -> None:
    found = times_us(ours | peers)
    print(title)
    for name, time_us in found.items():
        ratios = "".join(f", {found[peer] / time_us:.1f} times as fast as {peer}" for peer in peers if name in ours)
        print(f"  {name}: {time_us:.1f} us{ratios}")


def installed(module: str) -> bool:
    if not (found := find_spec(module) is not None):
        print(f"Skipped {module}, which is not installed.")
    return found


def one_row_calls(labels: bool) -> tuple[Calls, Calls]:
    """Calls that learn a row, and calls that predict one."""
    rows = np.random.default_rng(2000).uniform(0, 1, (2000, INPUTS))
    targets = rows[:, : len(LABELS)].argmax(axis=1) if labels else rows[:, 0] * rows[:, 1]
    samples = cycle([(rows[index : index + 1], targets[index : index + 1]) for index in range(len(rows))])
    learner = Learner(INPUTS, LABELS if labels else 1).fit(rows, targets)
    methods = {"Learner": (learner.fit, learner.predict)}
    if installed("sklearn"):
        from sklearn.neural_network import MLPClassifier, MLPRegressor

        from ravqbot.estimators import GovernedClassifier, GovernedRegressor

        for model in (
            (GovernedClassifier(), MLPClassifier(HIDDEN))
            if labels
            else (GovernedRegressor(), MLPRegressor(hidden_layer_sizes=HIDDEN))
        ):
            model.partial_fit(rows, targets, **{"classes": LABELS} if labels else {})
            methods[type(model).__name__] = model.partial_fit, model.predict
    return (
        {name: lambda learn=learn: learn(*next(samples)) for name, (learn, _) in methods.items()},
        {name: lambda predict=predict: predict(next(samples)[0]) for name, (_, predict) in methods.items()},
    )


def aitk_step() -> Callable[[], object]:
    """The same walls, and sensors in the same places, in centimetres. The robot circles, clear of the walls."""
    from aitk import robots

    room, profile = load_world(WORLD), load_profile(BOARD)
    walls = 100 * np.array(room.walls) + 10
    world = robots.World(
        width=int(walls[:, ::2].max()) + 10, height=int(walls[:, 1::2].max()) + 10, boundary_wall=False, quiet=True
    )
    for wall in walls.tolist():
        world.add_wall("black", *wall, box=False)
    robot = robots.Scribbler(x=100 * room.start[0] + 10, y=100 * room.start[1] + 10)
    for sonar in profile.ranges:
        place, reach_cm = (100 * sonar.x_m, 100 * sonar.y_m), 100 * profile.sensing.max_range_m
        robot.add_device(
            robots.RangeSensor(position=place, a=sonar.heading_deg, max=reach_cm, width=profile.sensing.cone_deg)
        )
    world.add_robot(robot)
    robot.move(0.1, 0.5)

    def step() -> object:
        world.steps(1, show=False, real_time=False, show_progress=False, quiet=True)
        return [sensor.get_distance() for sensor in robot]

    return step


def irsim_step() -> Callable[[], object]:
    """The same walls, and a lidar with a beam for each sonar."""
    import irsim

    room, profile = load_world(WORLD), load_profile(BOARD)
    robot = {
        "kinematics": {"name": "diff"},
        "shape": {"name": "circle", "radius": profile.body.radius_m},
        "state": [*room.start[:2], math.radians(room.start[2])],
        "sensors": [{"name": "lidar2d", "number": len(profile.ranges), "range_max": profile.sensing.max_range_m}],
    }
    walls = [
        {"shape": {"name": "linestring", "vertices": [list(wall[:2]), list(wall[2:])]}, "state": [0, 0, 0]}
        for wall in room.walls
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "world.yaml")
        path.write_text(yaml.safe_dump({"world": {"step_time": 0.1}, "robot": [robot], "obstacle": walls}))
        world = irsim.make(str(path), display=False, disable_all_plot=True, log_level="ERROR")

    def step() -> object:
        world.step(np.array([[0.05], [1.0]]))
        return world.get_lidar_scan()

    return step


def simulation_steps() -> Calls:
    taught, driven = Simulation(BOARD, WORLD), Simulation(BOARD, WORLD)
    driven.teach(1500)
    return {
        "Simulation.step, taught": lambda: (taught.step((0.2, 0.6)), taught.ranges),
        "Simulation.step, driven": lambda: (driven.step(), driven.ranges),
    }


def main() -> None:
    for labels in True, False:
        for verb, calls in zip(("Learning", "Predicting"), one_row_calls(labels), strict=True):
            peers = {name: calls.pop(name) for name in list(calls) if name.startswith("MLP")}
            show(f"{verb} one row of {'labels' if labels else 'numbers'}", calls, peers)
    makers = {name: make for name, make in (("aitk", aitk_step), ("irsim", irsim_step)) if installed(name)}
    with redirect_stdout(io.StringIO()):
        peers = {name: make() for name, make in makers.items()}
    show("A step of a robot, and reading its five ranges", simulation_steps(), peers)
    rows, ravq, gas = cycle(np.random.default_rng(2000).uniform(0, 1, (2000, INPUTS))), Ravq(INPUTS), NeuralGas(INPUTS)
    show("A quantiser's step", {"Ravq": lambda: ravq.step(next(rows)), "NeuralGas": lambda: gas.step(next(rows))}, {})


if __name__ == "__main__":
    main()
