"""The model and the logs on flash. A file's write can freeze the chip for most of a second: stop the motors first."""

import errno
import json
import os
from typing import Any

from ravqbot_shared.behaviour import Behaviour
from ravqbot_shared.config import ModelFault
from ravqbot_shared.formats import (
    FIRST_SKILLS,
    FOLDER,
    JOURNAL_FILE,
    LOG,
    MODEL,
    OPEN_SUFFIX,
    UNDO_SUFFIX,
    read_state,
    skill_stem,
    write_block,
    write_learner,
)
from ravqbot_shared.records import Block

_COUNTER_FILE = FOLDER + "/counter"
_SECTOR_BYTES = 4096


def read_file(name: str) -> bytes:
    with open(FOLDER + "/" + name, "rb") as stream:
        return stream.read()


def read_skills() -> str:
    return read_file("skills").decode() if "skills" in os.listdir(FOLDER) else FIRST_SKILLS


def read_config(name: str) -> Any:
    """The `robot` or the `plan` of the skill in use."""
    return json.loads(read_file(f"{name}{json.loads(read_skills())[0][1]}.json"))


class Store:
    def __init__(self, learner: Behaviour, seed: int) -> None:
        self.learner = learner
        self.skills = read_skills()
        self.build = json.loads(self.skills)[0][1]
        self.stem = ""  # of the files of the skill in use
        self.can_undo = self.lesson_is_new = False
        self._seed = seed
        self.log: Any = None
        self.model_fault: ModelFault = ""  # why the saved model could not be loaded
        self.saved_taught_steps = 0
        self.full = False  # a log or the model did not fit
        self.free_bytes = 0
        self.cut_runs = [name for name in os.listdir(FOLDER) if name.endswith(OPEN_SUFFIX)]
        self._marker = ""
        self.run = 0  # the latest one's number
        self.journal: Any = None
        description_bytes = len(self._read("plan")) + len(self._read("info"))
        self._model_bytes = 4 * len(learner.memory.state) + description_bytes + 2 * _SECTOR_BYTES
        self._measure()

    def load_model(self) -> None:
        """Load the model of the skill in use, or else start a fresh one."""
        stem = self.stem = skill_stem(json.loads(self.skills)[0][0])
        self.can_undo = stem[len(FOLDER) + 1 :] + UNDO_SUFFIX in os.listdir(FOLDER)
        self.model_fault, self.saved_taught_steps = "", 0
        # A power cut during a save can leave only the new file.
        for suffix in (".rvq", ".new"):
            try:
                with open(stem + suffix, "rb") as stream:
                    reason = read_state(stream, self._read("plan"), self.learner.memory.state)
            except OSError as error:
                if error.errno == errno.ENOENT:
                    continue
                reason = "model-damaged"
            if not reason:
                if suffix == ".new":
                    os.rename(stem + suffix, stem + ".rvq")
                self.saved_taught_steps = self.learner.taught_steps[0]
                return
            if suffix == ".rvq":
                self.model_fault = reason
                break
        self.learner.reset(self._seed)

    def save_model(self) -> bool:
        stem, taught_steps = self.stem, self.learner.taught_steps[0]
        try:
            if self.model_fault:  # the file holds some other model than the one in RAM
                self.set_aside(stem + ".rvq")
                self.model_fault = ""
            with open(stem + ".new", "wb") as stream:
                self._write_learner(stream, MODEL)
            if self.lesson_is_new and taught_steps != self.saved_taught_steps:
                try:
                    os.rename(stem + ".rvq", stem + UNDO_SUFFIX)
                except OSError:
                    open(stem + UNDO_SUFFIX, "w").close()
                self.can_undo, self.lesson_is_new = True, False
            os.rename(stem + ".new", stem + ".rvq")
            self.saved_taught_steps = taught_steps
        except OSError:
            self.full = True
            return False
        return True

    def set_aside(self, path: str) -> None:
        os.rename(path, f"{FOLDER}/model-{self._next_number():04d}.rvq")

    def open_run(self) -> None:
        self.lesson_is_new = True
        if JOURNAL_FILE[len(FOLDER) + 1 :] in os.listdir(FOLDER):
            self.open_journal()
        self._measure()
        self.full = not self.has_room(self._model_bytes)
        try:
            self.run = self._next_number()
            stem = f"{FOLDER}/{self.run:04d}"
            open(stem + OPEN_SUFFIX, "w").close()
            self._marker = stem + OPEN_SUFFIX
            if not self.full:
                self.log = open(stem + ".rvlog", "wb")  # noqa: SIM115
                self._write_learner(self.log, LOG)
                self.log.flush()
        except OSError:
            self._give_up_logging()
        self._measure()

    def close_run(self) -> None:
        self.lesson_is_new = False
        self._close_log()
        if self._marker:
            os.remove(self._marker)
            self._marker = ""

    def open_journal(self) -> Any:
        self.journal = self.journal or __import__("ravqbot_journal").Journal(self)
        return self.journal

    def forget_cut_runs(self) -> None:
        while self.cut_runs:
            os.remove(FOLDER + "/" + self.cut_runs.pop())

    def write_block(self, block: Block) -> None:
        """After any that are in the journal."""
        if self.log:
            try:
                if self.journal:
                    self.journal.drain(self.log)
                if block.count:
                    write_block(self.log, block)
                self.log.flush()
            except OSError:
                self._give_up_logging()
            self._measure()
            if self.journal or block.full:
                self.open_journal().renew()  # not for short runs, since it takes a second
                self._measure()
            if not self.has_room(2 * _SECTOR_BYTES):
                self._give_up_logging()
        block.advance()

    def _close_log(self) -> None:
        log, self.log = self.log, None
        if log:
            try:
                log.close()
            except OSError:
                self.full = True

    def _give_up_logging(self) -> None:
        self.full = True
        self._close_log()

    def _write_learner(self, stream: Any, kind: bytes) -> None:
        write_learner(stream, kind, self._read("plan"), self.learner.memory.state, self._read("info"))

    def _read(self, name: str) -> bytes:
        return read_file(f"{name}{self.build}.json")

    def _next_number(self) -> int:
        """Above every file's here, and every deleted one's, so that names stay in order on the host too."""
        last = 0
        for name in os.listdir(FOLDER):
            digits = (read_file(name).decode() if name == "counter" else name).split(".")[0].split("-")[-1]
            if digits.isdigit():
                last = max(last, int(digits))
        with open(_COUNTER_FILE, "w") as stream:
            stream.write(str(last + 1))
        return last + 1

    def _measure(self) -> None:
        sizes = os.statvfs(FOLDER)
        self.free_bytes = sizes[0] * sizes[3]

    def has_room(self, needed_bytes: int) -> bool:
        # Keep room for a model, its next version while that is written, and the one from before the lesson.
        return self.free_bytes >= needed_bytes + 3 * self._model_bytes
