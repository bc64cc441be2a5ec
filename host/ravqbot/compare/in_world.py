"""Teach a simulated robot, then let it drive alone from the start of a world, and say whether it succeeded."""

import random
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ravqbot.compare.scenarios import SLIPS, Scenario
from ravqbot.errors import RavqbotError, UsageError
from ravqbot.learner import MAX_SEED, Info, Model, Settings
from ravqbot.learner.own_governor import GovernorFile
from ravqbot.robot import Robot
from ravqbot.sim.conditions import IDEAL, Conditions
from ravqbot.sim.simulated import Command, SimulatedRobot
from ravqbot.teachers import teacher_kind
from ravqbot.worlds import World
from ravqbot_shared.records import DRIVE, TEACH
from ravqbot_shared.teachers import TeacherBase

SUCCESS = "success (%)"
LAPS = 3
MAX_LAP_STEPS = 20_000
ROAM_STEPS = 3000
FORMER_TEACHER_STEPS = 1000
WALL_STEPS = 50  # the stretch that `one-wall` repeats


@dataclass(frozen=True)
class Drive:
    ending: str  # success, collision, frozen or slow
    path: np.ndarray  # x and y at each step


@dataclass(frozen=True)
class WorldCase:
    """With the goal `laps` the lesson is one lap, and with `roam` it is ROAM_STEPS, unless `teach_steps` is set."""

    robot: Robot
    world: World
    scenario: Scenario = Scenario()  # noqa: RUF009 - it is frozen
    goal: str = "laps"
    test_world: World | None = None
    teach_steps: int | None = None
    conditions: Conditions = IDEAL
    metric = SUCCESS

    def info(self, settings: Settings, seed: int) -> Info:
        return replace(self.robot, settings=settings, seed=seed).info

    def score(self, settings: Settings, seed: int, governor: GovernorFile | None = None) -> float:
        return 100.0 * (self.attempt(settings, seed, governor).ending == "success")

    def attempt(self, settings: Settings, seed: int, governor: GovernorFile | None = None) -> Drive:
        robot = replace(self.robot, settings=settings, seed=seed)
        conditions = self.conditions.drawn(robot.profile, seed)
        # The same wheels, with other sonar noise than the lesson had.
        examined, world = replace(robot, seed=MAX_SEED - seed), self.test_world or self.world
        return drive(SimulatedRobot(examined, world, self.teach(robot, conditions, governor), conditions), self.goal)

    def teach(self, robot: Robot, conditions: Conditions, governor: GovernorFile | None = None) -> Model:
        kind, model = self.scenario.kind, None
        if kind == "changed":
            other = "wall-follow" if robot.info.teacher.lower() == "avoid" else "avoid"
            former = SimulatedRobot(
                replace(robot, settings=robot.info.settings, teacher=other), self.world, None, conditions, governor
            )
            former.run(TEACH, FORMER_TEACHER_STEPS)
            model = former.model
        simulation = SimulatedRobot(robot, self.world, model, conditions, governor)
        pilot, body = simulation.pilot, simulation.body
        if kind in SLIPS:
            pilot.teacher = _Altered(pilot.teacher, slipping(*SLIPS[kind], robot.seed))

        if self.teach_steps is None and self.goal == "laps":
            for _ in range(2 if kind == "changed" else 1):
                teach_lap(simulation)
        else:
            simulation.run(TEACH, self.teach_steps or ROAM_STEPS)

        if kind == "corrected" and self.goal == "laps":
            laps = body.laps
            while body.laps == laps and simulation.steps < 2 * MAX_LAP_STEPS:
                simulation.run(DRIVE, 10, correcting=True)
        elif kind == "corrected":
            simulation.run(DRIVE, ROAM_STEPS, correcting=True)
        elif kind == "parked":
            last = pilot.teacher_forward, pilot.teacher_turn
            pilot.teacher = _Altered(pilot.teacher, lambda command: last)
            for _ in range(self.scenario.flood_steps):
                simulation.step(TEACH, held=True)
        elif kind == "one-wall":
            pose = body.pose.copy()
            for done in range(0, self.scenario.flood_steps, WALL_STEPS):
                body.pose[:] = pose
                simulation.run(TEACH, min(WALL_STEPS, self.scenario.flood_steps - done))
        return simulation.model


def cases_in_worlds(
    robot: Robot,
    scenarios: dict[str, Scenario],
    world: World,
    tests: dict[str, World],
    goal: str | None,
    steps: int | None,
    conditions: Conditions,
) -> tuple[str, dict[str, WorldCase]]:
    """A title, and a case for each scenario in each of the `tests`; or with none, in the world that it is taught in."""
    robot.pilot_config()  # refuses an unknown teacher
    needs_person = any(scenario.kind == "corrected" for scenario in scenarios.values())
    if needs_person and not teacher_kind(robot.teacher).controls:
        raise UsageError("The scenario `corrected` needs a modelled person. Add --teacher person-stick or person-keys.")
    can_lap = teacher_kind(robot.script).laps and all(w.checkpoints for w in (world, *tests.values()))
    goal = goal or ("laps" if can_lap else "roam")
    places = {f" in {name}": test for name, test in tests.items()} or {"": world}
    return f"{robot.profile.name} taught by {robot.info.teacher} in {world.name}, goal {goal}", {
        name + place: WorldCase(robot, world, scenario, goal, test, steps, conditions)
        for name, scenario in scenarios.items()
        for place, test in places.items()
    }


class _Altered(TeacherBase):
    """A teacher whose every command passes through a function."""

    def __init__(self, teacher: TeacherBase, alter: Callable[[Command], Command]) -> None:
        self.forward = self.turn = 0
        self._teacher, self._alter = teacher, alter

    def decide(self, readings: memoryview) -> None:
        self._teacher.decide(readings)
        self.forward, self.turn = self._alter((self._teacher.forward, self._teacher.turn))


def slipping(chance: float, steps: int, seed: int) -> Callable[[Command], Command]:
    """Now and then, puts in a command's place any one of those given so far."""
    rng, pending = random.Random(seed), list[Command]()
    given: dict[Command, None] = {}

    def alter(command: Command) -> Command:
        given[command] = None
        if rng.random() < chance:
            pending[:] = [rng.choice(list(given))] * steps
        return pending.pop() if pending else command

    return alter


def teach_lap(simulation: SimulatedRobot) -> int:
    """Teach until the next lap ends, and return the steps that took."""
    body, laps = simulation.body, simulation.body.laps
    for steps in range(10, MAX_LAP_STEPS + 1, 10):
        simulation.run(TEACH, 10)
        if body.laps > laps:
            return steps
    raise RavqbotError(
        f"The teacher {simulation.robot.info.teacher} did not take {body.profile.name} round {body.world.name} in "
        f"{MAX_LAP_STEPS} steps, so laps cannot be the goal. Use --goal roam, or check the world's checkpoints."
    )


def drive(simulation: SimulatedRobot, goal: str) -> Drive:
    """Drive until the outcome is clear. Laps may take twice as long as the teacher's."""
    body = simulation.body
    limit = (
        2 * LAPS * teach_lap(SimulatedRobot(simulation.robot, body.world, None, body.conditions))
        if goal == "laps"
        else ROAM_STEPS
    )
    path: list[list[float]] = []
    ending = "slow" if goal == "laps" else "success"
    for _ in range(limit):
        simulation.step(DRIVE)
        path.append(body.pose[:2].tolist())
        if body.collisions:
            return Drive("collision", np.array(path))
        if body.stuck_s:
            return Drive("frozen", np.array(path))
        if goal == "laps" and body.laps >= LAPS:
            return Drive("success", np.array(path))
    return Drive(ending, np.array(path))
