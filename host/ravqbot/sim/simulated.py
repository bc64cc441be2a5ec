"""Step a body against the robot's own step, with the reference kernels."""

import random
from array import array
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import count, cycle
from typing import BinaryIO

from ravqbot.errors import RavqbotError
from ravqbot.learner import Model, chunks, load_settings
from ravqbot.learner.own_governor import Governing, OwnGovernor
from ravqbot.progress import Advance, no_progress
from ravqbot.robot import Robot
from ravqbot.sim.blame import blaming_teacher
from ravqbot.sim.body import Body, Outcome
from ravqbot.sim.conditions import IDEAL, Conditions
from ravqbot.sim.people import IN_A_ROOM, ON_A_LINE, Person, Route
from ravqbot.sim.wheels import Wheels
from ravqbot.teachers import teacher_kind
from ravqbot.worlds import World
from ravqbot_shared import formats
from ravqbot_shared.pilot import Pilot
from ravqbot_shared.records import BLOCKED, DARK, STALLED, TAUGHT, TEACH, Block
from ravqbot_shared.teachers import custom

Command = tuple[int, int]
Controller = Callable[[dict[str, float]], Sequence[float]]
MAX_GUIDE_STUCK_S = 600
NETWORK, TEACHER, CONTROLLER = range(3)  # who drove a step


class SimulatedRobot:
    def __init__(
        self,
        robot: Robot,
        world: World,
        model: Model | None = None,
        conditions: Conditions = IDEAL,
        governor: OwnGovernor | None = None,
        teach: Controller | None = None,
    ) -> None:
        """Start from `model`, or a fresh one. `teach` is in place of the robot's teacher."""
        self.robot = robot
        self.body = Body(robot.profile, world, robot.seed, conditions)
        start = model or Model.fresh(robot.info)
        self._info = start.info
        self.learner = start.learner()
        self._governing = None if governor is None else Governing(self.learner, governor, robot.seed)
        self.steps = 0
        self.keeps_trail, self.trail = False, array("f")  # each step's pose, who drove, and the situation
        config = robot.pilot_config(teaches=teach is None)
        self._teacher_file = config["teacher"]["file"]
        with blaming_teacher(self._teacher_file, lambda: self.steps):
            self.pilot = Pilot(config, self.learner)
        if teach:
            self.pilot.teacher = self.teacher_from(teach)
        self.person: Person | None = None
        if controls := teacher_kind(robot.teacher).controls:
            route = Route(self._route(), ON_A_LINE if robot.follows_lines else IN_A_ROOM)
            self.pilot.teacher = self.person = Person(
                controls, robot.settings.person, route, self.body.pose, robot.period_s, robot.seed
            )

        self._pings = cycle([robot.pings_per_step] + [0] * (robot.steps_per_ping - 1))  # in each step
        self._next_sonar, self._sonars, self._ranges = 0, len(robot.profile.sonars), len(robot.profile.ranges)
        paces = [robot.steps_between(each) for each in robot.profile.measuring("range") for _ in each.channels]
        self._other_ranges, self._periods = list(enumerate(paces, self._sonars)), count()
        self._sensed = False
        self._wheels = Wheels(
            robot.profile, conditions.wheels(robot.profile, robot.seed), conditions.lag_s, robot.period_s
        )
        self._ping_all()

        self._log: BinaryIO | None = None
        self._period_ms = robot.period_ms
        self._block = Block(self.learner, self._period_ms)
        self._poses = array("f")

    def record(self, log: BinaryIO) -> None:
        """Write every step from now on to `log`."""
        self._log = log
        log.write(self.model.encode(formats.LOG))
        world = self.body.world.model_dump_json().encode()
        formats.write_chunk(log, chunks.WORLD, world, len(world))
        if self._governing:
            self._governing.decisions, name = array("h"), self._governing.name.encode(errors="replace")
            formats.write_chunk(log, chunks.GOVERNOR, name, len(name))

    def teacher_from(self, function: Controller) -> custom.Teacher:
        """It is given the sensors, and its commands are taken, just as those of a teacher's file."""
        robot = replace(
            self.robot, settings=self.robot.info.settings, teacher="a function", teacher_source="teach = None"
        )
        chance = random.getstate()
        teacher = custom.Teacher(robot.pilot_config()["teacher"])
        random.setstate(chance)  # that seeded it, as a file needs; a script seeds its own
        teacher._teach = function  # an argument for this would cost every board RAM
        return teacher

    @property
    def model(self) -> Model:
        return Model.of(self.learner, self._info)

    def sense(self) -> None:
        """Take the next step's readings, unless that has been done."""
        if not self._sensed:
            self._sensed = True
            self._ping()
            self.learner.clean()

    def stand(self) -> None:
        """Let a period pass with the brakes on. Nothing is learned or logged."""
        self._ping()
        self.pilot.guard.halt()
        self.body.move(*self._wheels.roll(0, 0, self.body.battery))

    def load(self, model: Model) -> None:
        """End the log, and go on from another model with the same settings."""
        self.flush()
        self._log, self._block.first_step = None, 0
        self.learner.memory.state[:] = array("i", model.state)
        self.pilot = Pilot(self.robot.pilot_config(), self.learner)
        self._ping_all()

    def flush(self) -> None:
        if self._log and self._block.count:
            self._write_block(self._log)

    def _ping(self) -> None:
        raw = self.learner.raw
        for _ in range(next(self._pings)):
            raw[self._next_sonar] = self.body.ping(self._next_sonar)
            self._next_sonar = (self._next_sonar + 1) % self._sonars
        period = next(self._periods)
        for index, pace in self._other_ranges:
            if period % pace == 0:
                raw[index] = self.body.ping(index)
        for index in range(self._ranges, len(raw)):
            raw[index] = round(DARK * self.body.darkness(index - self._ranges))

    def _ping_all(self) -> None:
        for sonar in range(self._ranges):
            self.learner.raw[sonar] = self.body.ping(sonar)

    def step(self, mode: int, person: Command | None = None, held: bool = False) -> None:
        """Sense, think and move. A `held` robot stays where it is, whatever its motors do."""
        body, pilot, profile = self.body, self.pilot, self.robot.profile
        self.sense()
        if self.person and mode == TEACH and not person:
            pilot.teacher.decide(self.learner.readings)
            person = pilot.teacher.forward, pilot.teacher.turn
        flags = mode | (body.bumps if profile.bumpers else 0) | (STALLED if profile.encoders and body.blocked else 0)
        pilot.step(flags, person)
        if self._log:
            self._poses.extend(body.pose.tolist())
            first = not (self._block.count or self._block.first_step)
            if self._block.add(pilot, 0 if first else self._period_ms, 0):
                self._write_block(self._log)
        self._end_step(TEACHER if pilot.flags & TAUGHT else NETWORK, self.learner.situation, mode == TEACH, held)

    def steer(self, command: Command) -> None:
        """A step that passes only the guard. The learner does not see it, so it is not for a robot with a log."""
        self.sense()
        if self.pilot.guard.limit(self.learner.readings, self.learner.raw, *command) & BLOCKED:
            self.pilot.blocked_steps += 1
        self._end_step(CONTROLLER, -1, teaching=False, held=False)

    def _end_step(self, driver: int, situation: int, teaching: bool, held: bool) -> None:
        body, pilot = self.body, self.pilot
        if self.keeps_trail:
            self.trail.extend((*body.pose.tolist(), driver, situation))
        if not held:
            body.set_teaching(teaching)
            body.move(*self._wheels.roll(pilot.guard.forward, pilot.guard.turn, body.battery))
            body.pass_time(self._period_ms / 1000)
        self.steps += 1
        self._sensed = False

    def run(self, mode: int, steps: int, advance: Advance = no_progress, correcting: bool = False) -> Outcome:
        """With `correcting`, a modelled person takes over from the network whenever it goes astray."""
        before = self.body.totals(0, self.pilot.blocked_steps)
        with blaming_teacher(self._teacher_file, lambda: self.steps):
            for done in range(0, steps, 1000):
                for _ in range(min(1000, steps - done)):
                    self.step(mode, self._correction() if correcting else None)
                advance(min(1000, steps - done))
        self.flush()
        return self.body.totals(steps, self.pilot.blocked_steps) - before

    def _correction(self) -> Command | None:
        assert self.person
        self.person.decide(self.learner.readings)
        return (self.person.forward, self.person.turn) if self.person.takes_over else None

    def _write_block(self, log: BinaryIO) -> None:
        formats.write_block(log, self._block)
        first_step = self._block.first_step.to_bytes(4, "little")
        formats.write_chunk(log, chunks.POSES, self._poses, 4 * len(self._poses), first_step)
        if self._governing and (decisions := self._governing.decisions) is not None:
            formats.write_chunk(log, chunks.DECISIONS, decisions, 2 * len(decisions), first_step)
            del decisions[:]
        self._block.advance()
        del self._poses[:]

    def _route(self) -> Iterator[complex]:
        """Where the profile's own teacher takes a perfect body."""
        quick = load_settings(assignments=["governor.kind=none", "governor.updates=1"])
        settings = quick.model_copy(update={"teacher": self.robot.settings.teacher})
        guide = SimulatedRobot(Robot(self.robot.profile, settings, seed=self.robot.seed), self.body.world)
        while guide.body.stuck_s < MAX_GUIDE_STUCK_S:
            yield complex(*guide.body.pose[:2].tolist())
            guide.step(TEACH)
        raise RavqbotError(
            f"A modelled person takes the route of {guide.robot.info.teacher}, which gets stuck in "
            f"{self.body.world.name}. Move the start, or use another world."
        )
