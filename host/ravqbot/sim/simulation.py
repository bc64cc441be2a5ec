"""A simulated robot for scripts and notebooks: `ravqbot.Simulation`."""

import math
from collections.abc import Mapping, Sequence
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any

import numpy as np

from ravqbot.errors import UsageError
from ravqbot.files import as_path
from ravqbot.learner import MAX_SEED, Model, SettingsChoice, load_model
from ravqbot.learner.own_governor import OwnGovernor, require_kept
from ravqbot.robot import RobotChoice
from ravqbot.sim.body import Outcome
from ravqbot.sim.conditions import load_conditions
from ravqbot.sim.simulated import Command, Controller, SimulatedRobot
from ravqbot.worlds import load_world
from ravqbot_shared.records import DARK, DRIVE, FULL, TEACH

if TYPE_CHECKING:
    from ravqbot.sim.plots import Picture
    from ravqbot.sim.track import Movie, Track, Winners

Name = str | PathLike[str]
MAX_STEPS = 10_000_000


class Simulation:
    """The robot of `ravqbot sim`, whose options the arguments are. `settings` are as `{"network.hidden": 8}`.

    A `teacher` may be a function, as a teacher's file holds. So may a `governor`, or an object with `keep`.
    """

    def __init__(
        self,
        board: Name | None = None,
        world: Name = "two-rooms",
        *,
        seed: int = 1,
        teacher: Name | Controller | None = None,
        model: Model | Name | None = None,
        conditions: Name = "typical",
        settings: Mapping[str, Any] | None = None,
        governor: OwnGovernor | None = None,
    ) -> None:
        function, name = (teacher, "a function") if callable(teacher) else (None, fspath(teacher or ""))
        choice = RobotChoice(fspath(board or ""), name, SettingsChoice.of(settings), _whole(seed, "seed", MAX_SEED))
        start = (
            model
            if model is None or isinstance(model, Model)
            else load_model(as_path(model, "a model's file, or a `.model`"))
        )
        place = load_world(fspath(world))
        robot, start = choice.load_with(start, "the model", place)
        self._robot = SimulatedRobot(robot, place, start, load_conditions(fspath(conditions)), governor, function)
        self._robot.keeps_trail, self._has_own_governor = True, governor is not None
        self._mode = TEACH

    @property
    def ranges(self) -> dict[str, float]:
        """Each sonar's cleaned reading in metres, as the next step will have it. No echo is the maximum range."""
        self._robot.sense()
        profile = self._robot.robot.profile
        readings = zip(profile.ranges, self._robot.learner.readings, strict=False)
        return {sonar.name: min(mm, profile.max_range_mm) / 1000 for sonar, mm in readings}

    @property
    def lines(self) -> dict[str, float]:
        """Each line sensor that the model uses, from 0 over the floor to 1 over a line."""
        self._robot.sense()
        info = self._robot.robot.info
        readings = list(zip(info.sensors, self._robot.learner.readings, strict=True))
        return {name: percent / DARK for name, percent in readings[len(info.ranges) :]}

    @property
    def pose(self) -> tuple[float, float, float]:
        """x and y in metres, and the heading in degrees, from -180 to 180."""
        x_m, y_m, heading_rad = self._robot.body.pose.tolist()
        return x_m, y_m, math.remainder(math.degrees(heading_rad), 360)

    @property
    def laps(self) -> int:
        return self._robot.body.laps

    @property
    def collisions(self) -> int:
        return self._robot.body.collisions

    @property
    def period_s(self) -> float:
        return self._robot.robot.period_s

    @property
    def model(self) -> Model:
        """A copy of what it has learned so far, with a method `save`."""
        return self._robot.model

    def step(self, command: Sequence[float] | None = None) -> None:
        """Teach a person's forward and turn, each from -1 to 1; or with none, let the network drive one step."""
        if command is None:
            self._hand_over()
        self._robot.step(self._mode, None if command is None else _command(command))

    def teach(self, steps: int) -> Outcome:
        """Let the teacher drive."""
        self._mode = TEACH
        return self._robot.run(TEACH, _whole(steps, "steps", MAX_STEPS))

    def drive(self, steps: int, controller: Controller | None = None) -> Outcome:
        """Let the network drive; or a function of the sensors, behind the guard, from which nothing is learned."""
        robot, steps = self._robot, _whole(steps, "steps", MAX_STEPS)
        if controller is None:
            self._hand_over()
            return robot.run(DRIVE, steps)
        if not callable(controller):
            raise UsageError(f"Got the controller {controller!r:.40}. Give a function from ranges to a command.")
        before = robot.body.totals(0, robot.pilot.blocked_steps)
        asked = robot.teacher_from(lambda sensed: [value / FULL for value in _command(controller(sensed))])
        for _ in range(steps):
            robot.sense()
            asked.decide(robot.learner.readings)
            robot.steer((asked.forward, asked.turn))
        return robot.body.totals(steps, robot.pilot.blocked_steps) - before

    def plot(self, path: Name | None = None, categories: "Winners" = None) -> "Picture":
        """The world and the path, which are also saved if a `path` is given.

        `categories` colours the path: a whole number for each step, or "situations" for those that the robot found.
        """
        return self._track().plot(_picture_path(path), categories)

    def play(self, path: Name | None = None, categories: "Winners" = None, frames: int = 60) -> "Movie":
        """The same as an animation, which plays in a notebook. A `path` ends in .gif or .html."""
        return self._track().play(_picture_path(path), categories, frames)

    def __getstate__(self) -> None:
        raise UsageError("A Simulation cannot be copied or pickled. Make another, with `model=` this one's `.model`.")

    def __repr__(self) -> str:
        body, counts = self._robot.body, f"laps: {self.laps}, collisions: {self.collisions}"
        return f"<Simulation: {body.profile.name} in {body.world.name}, {self._robot.steps} steps, {counts}>"

    def _repr_png_(self) -> bytes:
        return self.plot()._repr_png_()

    def _track(self) -> "Track":
        from ravqbot.sim.track import Track  # matplotlib takes half a second

        return Track.of(self._robot)

    def _hand_over(self) -> None:
        learner = self._robot.learner
        if (taught := learner.taught_steps[0]) < learner.least_steps:
            raise UsageError(
                f"The network has been taught {taught} steps, and drives after {learner.least_steps}. Teach it more."
            )
        if self._has_own_governor:
            require_kept(learner)
        self._mode = DRIVE


def _picture_path(path: Name | None) -> Name | None:
    return path if path is None or isinstance(path, str) else as_path(path, "a file's name, or `categories=`")


def _whole(value: Any, name: str, most: int) -> int:
    if not (isinstance(value, int | np.integer) and 0 <= value <= most):
        raise UsageError(f"Got {name}={value!r:.40}. Give a whole number from 0 to {most}.")
    return int(value)


def _command(given: Any) -> Command:
    try:
        forward, turn = (max(-FULL, min(FULL, round(FULL * float(value)))) for value in given)
    except (TypeError, ValueError, OverflowError):
        raise UsageError(f"Got the command {given!r:.40}. Give forward and turn, each from -1 to 1.") from None
    return forward, turn
