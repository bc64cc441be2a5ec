"""A model: a learner's plan and state, and what its inputs and outputs mean."""

import io
import json
from array import array
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import Field

from ravqbot import upgrade
from ravqbot.errors import RavqbotError, UsageError
from ravqbot.files import write_whole
from ravqbot.hardware import MAX_SONARS, Profile
from ravqbot.learner import chunks, reference
from ravqbot.learner.bounds import out_of_bounds
from ravqbot.learner.plan import Shape, differences, encode, make_plan
from ravqbot.learner.plan.allocator import ONE
from ravqbot.learner.settings import Settings
from ravqbot.teachers import CUSTOM, script_of, teacher_kind
from ravqbot.tomlfile import Section
from ravqbot_shared import formats
from ravqbot_shared.behaviour import Behaviour, make_learner
from ravqbot_shared.config import Plan
from ravqbot_shared.learner import Imitator
from ravqbot_shared.memory import locate
from ravqbot_shared.records import FULL
from ravqbot_shared.scaling import LARGEST

MAX_SEED = 2**30 - 1
MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)  # what JSON of the wrong shape raises


class Outputs(Section):
    """What the network's outputs of 0-255 stand for."""

    kind: Literal["command", "labels", "numbers"] = "command"
    names: list[str] = Field(default=["forward", "turn"], min_length=1)
    low: list[float] = Field(default_factory=list)  # for numbers, the values at 0 and 256; none where they are fitted
    high: list[float] = Field(default_factory=list)
    labels: list[bool | int | float | str] = Field(default_factory=list)  # where they are not all just their names

    @property
    def fitted(self) -> bool:
        """Such numbers are not encoded here, since the learner scales them itself."""
        return self.kind == "numbers" and not self.low

    def encode(self, values: np.ndarray) -> np.ndarray:
        """Targets from label indexes, commands of -1 to 1, or numbers."""
        if self.fitted:
            return np.clip(values, -LARGEST, LARGEST).astype(np.float32)
        if self.kind == "labels":
            return (255 * np.eye(len(self.names), dtype=np.uint8))[values]
        if self.kind == "command":
            return (128 + np.rint(FULL * np.clip(values, -1, 1))).astype(np.uint8)
        scaled = 256 * (values - self.low) / np.subtract(self.high, self.low)
        return np.clip(np.rint(scaled), 0, 255).astype(np.uint8)

    def decode(self, outputs: np.ndarray) -> np.ndarray:
        if self.fitted:
            return outputs.astype(float)
        if self.kind == "labels":
            return np.asarray(outputs.argmax(axis=-1))
        if self.kind == "command":
            return np.clip((outputs - 128.0) / FULL, -1, 1)
        return np.asarray(self.low + outputs / 256 * np.subtract(self.high, self.low))

    def score(self, targets: np.ndarray, outputs: np.ndarray) -> float:
        """The balanced accuracy of labels, or else the mean error."""
        truth, guesses = self.decode(targets), self.decode(outputs)
        return balanced_accuracy(truth, guesses) if self.kind == "labels" else float(np.abs(truth - guesses).mean())


class Info(Section):
    """Everything about a model that a board has no need to parse."""

    settings: Settings
    seed: int = Field(ge=0, le=MAX_SEED)
    sensors: list[str] = Field(min_length=1, max_length=MAX_SONARS)
    max_range: float = Field(ge=0)  # in the table's units, or for a robot in millimetres; 0 if they are not ranges
    outputs: Outputs = Outputs()
    profile: Profile | None = None
    teacher: str = ""
    lines: int = Field(0, ge=0)  # the last so many of the sensors are line sensors
    no_echo: str | None = None  # as `replay` was given it
    scanned: list[str] = Field(default_factory=list)  # a table's columns, if the sensors are sectors of them

    @property
    def fitted(self) -> bool:
        return self.settings.inputs.knee == "fitted"

    @property
    def ranges(self) -> list[str]:
        return self.sensors[: len(self.sensors) - self.lines]

    @property
    def inputs(self) -> list[str]:
        """The sensors that the network is given."""
        return self.sensors[len(self.ranges) :] if self.settings.inputs.sensors == "lines" else self.sensors

    @property
    def shape(self) -> Shape:
        headings = tuple(round(sonar.heading_deg) for sonar in self.profile.ranges) if self.profile else ()
        # A robot's readings stay millimetres. A table's are rescaled to use the whole of Q15.
        millimetres = self.outputs.kind == "command" and self.max_range <= ONE
        full_scale = round(self.max_range) if millimetres else ONE
        bumpers = bool(self.profile and self.profile.bumpers)
        return Shape(len(self.ranges), len(self.outputs.names), full_scale, headings, bumpers, millimetres, self.lines)

    @property
    def plan(self) -> Plan:
        return make_plan(self.settings, self.shape)

    def changed(self, settings: Settings, seed: int) -> Self:
        """With other settings, whose every `auto` is decided as it is for this robot and teacher."""
        if self.outputs.kind != "command":
            settings = settings.for_table(self.outputs.kind == "numbers")
        if not self.max_range and settings.inputs.knee != "fitted":
            raise UsageError(
                "These settings scale the inputs as ranges, and there is no maximum range. Give --max-range, or set "
                "inputs.knee=fitted."
            )
        kind = teacher_kind(script_of(self.teacher, self.profile.teacher) if self.profile else self.teacher)
        decided = settings.decided(
            self.outputs.kind == "command",
            kind.remembers,
            bool(self.teacher) and kind is CUSTOM,
            kind.on_lines or bool(self.lines),
        )
        return self.model_copy(update={"settings": decided, "seed": seed})

    def readings(self, ranges: np.ndarray, max_range: float | None = None) -> np.ndarray:
        """Ranges as the learner takes them. `max_range` is in their units, where those are not the model's."""
        if self.fitted:
            same_units = ranges * (self.max_range / max_range) if max_range and self.max_range else ranges
            return np.maximum(np.minimum(same_units, self.max_range or LARGEST), -LARGEST).astype(np.float32)
        return np.rint(np.clip(ranges / (max_range or self.max_range), 0, 1) * self.shape.range).astype(np.int32)

    def encode(self) -> bytes:
        return self.model_dump_json().encode()

    @classmethod
    def decode(cls, data: bytes, source: object) -> Self:
        try:
            return cls.model_validate(upgrade.info(data))
        except MALFORMED:
            raise RavqbotError(f"{source} has settings that this release does not know. Upgrade ravqbot.") from None


@dataclass(frozen=True)
class Model:
    info: Info
    plan: Plan
    state: bytes

    @classmethod
    def fresh(cls, info: Info) -> Self:
        learner = make_learner(info.plan, reference.load_kernels)
        learner.reset(info.seed)
        return cls.of(learner, info)

    @classmethod
    def of(cls, learner: Behaviour, info: Info) -> Self:
        return cls(info, learner.memory.plan, learner.memory.state.tobytes())

    @classmethod
    def from_chunks(cls, found: Mapping[bytes, bytes | memoryview], source: object) -> Self:
        for tag, what in ((formats.PLAN, "plan"), (formats.STATE, "learner's state"), (formats.INFO, "description")):
            if tag not in found:
                raise RavqbotError(
                    f"{source} is damaged: its {what} is cut short or fails its checksum. Use another copy."
                )
        info = Info.decode(bytes(found[formats.INFO]), source)
        # The kernels trust a plan's addresses, so a file's own plan is only ever compared.
        model = cls(info, info.plan, bytes(found[formats.STATE]))
        try:
            wrong = differences(json.loads(bytes(found[formats.PLAN])), model.plan)
        except MALFORMED:
            wrong = ["its text"]
        if wrong or len(model.state) != 4 * model.plan["state_words"]:
            raise RavqbotError(
                f"{source} has a plan that does not follow from its settings, in {(wrong or ['its size'])[0]:.60}. "
                "Use another copy."
            )
        if wrong_word := out_of_bounds(model.plan, np.frombuffer(model.state, np.int32)):
            raise RavqbotError(
                f"{source} passes its checksums, but no learner leaves its {wrong_word} so. Use another copy."
            )
        return model

    @classmethod
    def decode(cls, data: bytes, source: object) -> Self:
        return cls.from_chunks(dict(chunks.read(data, formats.MODEL, source)), source)

    def learner(self) -> Behaviour:
        """A learner that goes on from this state, with the reference kernels."""
        learner = make_learner(self.plan, reference.load_kernels)
        learner.memory.state[:] = array("i", self.state)
        return learner

    def imitator(self, source: object = "This") -> Imitator:
        """The same, for whatever needs a network and its lessons."""
        learner = self.learner()
        if not isinstance(learner, Imitator):
            raise UsageError(f"{source} is a behaviour with no teacher, network or lesson. Try it with `ravqbot sim`.")
        return learner

    def region(self, part: str, name: str) -> np.ndarray:
        """A region of the state, or a status word as a region of length 1. It is read-only."""
        start, length = locate(self.plan, part, name)
        return np.frombuffer(self.state, np.int32)[start : start + length]

    def word(self, part: str, name: str) -> int:
        return int(self.region(part, name)[0])

    @property
    def taught_steps(self) -> int:
        return self.word("core", "taught_steps")

    @property
    def taught_by(self) -> str:
        """The teacher, a person or both."""
        by_hand = int(self.region("core", "person_steps").sum())
        by_teacher = not by_hand or by_hand < self.taught_steps
        return " and ".join(filter(None, [self.info.teacher * by_teacher, "a person" * bool(by_hand)]))

    def encode(self, kind: bytes = formats.MODEL) -> bytes:
        stream = io.BytesIO()
        formats.write_learner(stream, kind, encode(self.plan), array("i", self.state), self.info.encode())
        return stream.getvalue()

    def save(self, path: str | PathLike[str]) -> None:
        write_whole(Path(path), self.encode())


def load_model(path: Path) -> Model:
    """A model file, or the model in a run's folder."""
    path = path / "model.rvq" if path.is_dir() else path
    return Model.decode(chunks.load(path, formats.MODEL), path)


def balanced_accuracy(truth: np.ndarray, guesses: np.ndarray) -> float:
    """The mean, over the labels present, of the share of that label's rows that were guessed right."""
    return float(np.mean([np.mean(guesses[truth == label] == label) for label in np.unique(truth)]))
