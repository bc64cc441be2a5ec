"""A simulated robot that obeys the console's requests as a board does, and keeps its work in a run folder."""

import json
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import BinaryIO

from ravqbot import upgrade
from ravqbot.board.console import parse_skills
from ravqbot.data.log import EARLIER
from ravqbot.learner import Model
from ravqbot.sim.simulated import SimulatedRobot
from ravqbot.teaching.server import Site
from ravqbot_shared.commands import Commands
from ravqbot_shared.config import Fault
from ravqbot_shared.formats import FIRST_SKILLS
from ravqbot_shared.modes import NOBODY, Modes
from ravqbot_shared.records import DRIVE, IDLE, TEACH
from ravqbot_shared.skills import edit

LOG, MODEL = "run.rvlog", "model.rvq"


class SimulatedSession(Modes):
    """One log lasts until the model is exchanged. It then moves to `earlier`, as does a model that is given up."""

    def __init__(self, robot: SimulatedRobot, folder: Path, skill: str | None = None) -> None:
        super().__init__(robot.pilot, robot.robot.period_ms)
        self.robot, self._folder = robot, folder
        self._commands = Commands(self)
        self._skills = [(0, "", skill)] if skill else parse_skills(FIRST_SKILLS)
        self._models = {0: robot.model}  # by each skill's number, as they were when it last stopped
        self._before_lesson: dict[int, Model] = {}
        self._log: BinaryIO | None = None
        self._named_files: set[Path] = set()

    def run(self, site: Site, is_over: Callable[[], bool]) -> None:
        due_s = time.monotonic()
        try:
            while not is_over():
                self.step(site)
                due_s = max(due_s + self._period_ms / 1000, time.monotonic())
                time.sleep(max(0, due_s - time.monotonic()))
        finally:
            self.close()

    def step(self, site: Site) -> None:
        for tab in site.tabs:
            for request in tab.take():
                self._commands.take(tab, request)
        self._commands.serve()
        if self.mode == IDLE or (self.steerer != NOBODY and self._waits_for_person()):
            self.robot.stand()
            self.flags = 0
        else:
            if not self._log:
                self._open_log()
            self.robot.step(self.mode, self._person)
            self.flags, self.steps = self.pilot.flags, self.steps + 1
        while self._commands.answer():
            pass
        site.show(self.robot.body)

    def start(self, teach_steps: int, drive_steps: int, steerer: int) -> None:
        self.stop()
        learner = self.robot.learner
        if teach_steps or learner.taught_steps[0] >= learner.least_steps:
            self.mode, self.steerer, self.steps, self.fault = TEACH if teach_steps else DRIVE, steerer, 0, ""
        else:
            self.fault = "untrained"

    def stop(self, fault: Fault = "", detail: str = "") -> None:
        super().stop(fault, detail)
        if self.mode != IDLE:
            self.mode, number, model = IDLE, self._skills[0][0], self.robot.model
            if model.taught_steps != self._models[number].taught_steps:
                self._before_lesson[number] = self._models[number]
            self._models[number] = model
            self._save()

    def close(self) -> None:
        self.stop()
        if self._log:
            self._log.close()

    def twitch(self, left: int, right: int, steps: int, raw: bool) -> None:
        """It has no wiring to test."""
        self.stop()

    def manage(self, verb: str, text: str) -> None:
        self.stop()
        models, number = self._models, self._skills[0][0]
        before, fresh = models[number], Model.fresh(models[number].info)
        if verb == "undo" and number not in self._before_lesson:
            self.fault = "no-undo"
        elif verb in ("undo", "forget"):
            self._set_aside(before)
            earlier = self._before_lesson.pop(number, fresh)
            self.fault, models[number] = "", earlier if verb == "undo" else fresh
        else:
            self.fault = edit(self._skills, verb, text)
        for removed in models.keys() - {skill[0] for skill in self._skills}:
            self._set_aside(models.pop(removed))
            self._before_lesson.pop(removed, None)
        if (model := models.setdefault(self._skills[0][0], fresh)) is not before:
            self.robot.load(model)
            self.pilot = self.robot.pilot
            self.close()
            self._log = None
        self._save()

    def greet(self) -> str:
        return f"{upgrade.THIS_RELEASE} ;"

    def skills(self) -> str:
        return f"{int(self._skills[0][0] in self._before_lesson)} {json.dumps(self._skills)}"

    def gauges(self) -> list[int]:
        return [0, 0, 0, 0, self._period_ms, 0, 0]

    def _open_log(self) -> None:
        if (path := self._folder / LOG).exists():
            path.rename(self._unused("{:04}.rvlog"))
        self._log = path.open("wb", buffering=0)
        self.robot.record(self._log)

    def _save(self) -> None:
        """As `pull` would leave a board's."""
        self.robot.flush()
        self._models[self._skills[0][0]].save(self._folder / MODEL)
        named = {self._folder / f"{name}.rvq": self._models[number] for number, _, name in self._skills}
        if self._skills == parse_skills(FIRST_SKILLS):
            named.clear()
        for path in self._named_files - named.keys():
            path.unlink(missing_ok=True)
        for path, model in named.items():
            if path.exists() and path not in self._named_files:
                path.rename(self._unused("model-{:04}.rvq"))
            model.save(path)
        self._named_files = set(named)

    def _set_aside(self, model: Model) -> None:
        if model.taught_steps:
            model.save(self._unused("model-{:04}.rvq"))

    def _unused(self, pattern: str) -> Path:
        (self._folder / EARLIER).mkdir(exist_ok=True)
        return next(path for n in count(1) if not (path := self._folder / EARLIER / pattern.format(n)).exists())
