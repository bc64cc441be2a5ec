"""From a profile, settings and a teacher to the whole numbers that the robot's step uses."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import zip_longest
from pathlib import Path
from typing import Any

from ravqbot.errors import RavqbotError, UsageError, unknown
from ravqbot.hardware import CHIPS, Profile, Sensors, load_profile, profile_path
from ravqbot.learner import Info, Model, Settings, SettingsChoice
from ravqbot.learner.settings import BODY_SECTIONS
from ravqbot.scripts import read_parts, read_teacher
from ravqbot.teachers import CUSTOM, GIVEN, LINE_FOLLOW, TEACHERS, script_of, teacher_kind
from ravqbot.worlds import World
from ravqbot_shared.config import GuardConfig, PilotConfig, RecoveryConfig, SearchConfig, TeacherConfig
from ravqbot_shared.records import FULL, MIN_PING_MS, SONAR_REST_MS

BLIND_S, SWEEP_DEG = 0.12, 100  # of a search for the line. A wider sweep could find it behind the robot
MIN_COMPUTE_MS = 10  # kept free of pings, so that no kernel can delay an echo's interrupt
MIN_STEP_MS = 6  # what further pings must leave of that


@dataclass(frozen=True)
class Robot:
    """Everything that the user chooses before a run."""

    profile: Profile
    settings: Settings
    teacher: str = ""  # a name or a file; by default the profile's
    seed: int = 1
    teacher_source: str = ""  # of a user's teacher whose file is not at hand, such as a board's
    scripts: Mapping[str, str] = field(default_factory=dict)  # the source of its drivers and hook, by file name

    @classmethod
    def of(cls, info: Info) -> "Robot":
        """The robot that a model or a log came from, as far as that is known. A user's teacher is not kept in those."""
        teacher = "" if teacher_kind(info.teacher) is CUSTOM else info.teacher
        return cls(info.profile or load_profile("pico-5"), info.settings, teacher, info.seed)

    @cached_property
    def info(self) -> Info:
        profile = self.profile
        info = Info(
            settings=self.settings,
            seed=self.seed,
            sensors=[mount.name for mount in profile.ranges],
            max_range=profile.max_range_mm,
            profile=profile,
            teacher=Path(self.teacher or profile.teacher).name,
        ).changed(self.settings, self.seed)
        lines = [] if info.settings.inputs.sensors == "ranges" else [mount.name for mount in profile.lines]
        return info.model_copy(update={"sensors": info.sensors + lines, "lines": len(lines)})

    @property
    def follows_lines(self) -> bool:
        return self.info.settings.inputs.sensors == "lines"

    def suited_to(self, world: World) -> "Robot":
        """Unless something else is asked for, a robot that can see a world's lines is there to follow them."""
        wanted = self.settings.inputs.sensors
        if wanted == "lines" or (wanted == "auto" and world.lines and self.profile.lines):
            return replace(self, profile=self.profile.model_copy(update={"teacher": LINE_FOLLOW}))
        return self

    @property
    def script(self) -> str:
        return script_of(self.teacher, self.profile.teacher)

    @property
    def period_ms(self) -> int:
        return self.info.settings.loop.period_ms

    @property
    def period_s(self) -> float:
        return self.period_ms / 1000

    @property
    def ping_ms(self) -> int:
        """The longest round trip, and up to 6 ms before the echo line rises. Sound outlasts a short range."""
        return max(MIN_PING_MS, math.ceil(self.profile.sensing.max_range_m * 5.83 + 6))

    @property
    def gap_ms(self) -> int:
        """From one ping to the next. A board's sleep can end 2 ms late."""
        return max(self.ping_ms, MIN_PING_MS + 2)

    @property
    def steps_in_ping(self) -> int:
        """0 if a step has room for whole pings. Otherwise one ping runs on through so many steps."""
        chip, fits = self.profile.chip, self.ping_ms + MIN_COMPUTE_MS <= self.period_ms
        if fits or not (chip and self.profile.sonars):
            return 0
        if not CHIPS[chip].rp2:  # with only soft interrupts, a step would spoil the echo's timing
            raise UsageError(
                f"One ping takes {self.ping_ms} ms, which on an {chip} must fit in a step, and those take "
                f"{self.period_ms}. Set loop.rate_hz to {1000 // (self.ping_ms + MIN_COMPUTE_MS)} or less."
            )
        return math.ceil((self.ping_ms + MIN_COMPUTE_MS) / self.period_ms)

    @property
    def steps_per_ping(self) -> int:
        """A lone sonar sits out every other turn, if it would not get its rest."""
        steps, lone = self.steps_in_ping or 1, self.profile.chip and len(self.profile.sonars) == 1
        return 2 * steps if lone and steps * self.period_ms <= SONAR_REST_MS else steps

    @property
    def pings_per_step(self) -> int:
        """Real sonars hear each other, so they take turns. Those of a robot with no pins all fire at once."""
        sonars = len(self.profile.sonars)
        if self.profile.chip is None:
            return sonars
        spare_ms = 0 if self.steps_in_ping else self.period_ms - self.ping_ms - MIN_STEP_MS
        return min(sonars, 1 + max(0, spare_ms) // self.gap_ms)

    def steps_between(self, sensors: Sensors) -> int:
        """Two readings of one of their channels."""
        return max(1, math.ceil(sensors.period_ms / self.period_ms))

    @property
    def ping_steps(self) -> int:
        """The most steps between two readings of one range."""
        sonars = math.ceil(len(self.profile.sonars) / max(1, self.pings_per_step)) * self.steps_per_ping
        return max([sonars, *map(self.steps_between, self.profile.measuring("range"))])

    def running(self, info: Info) -> "Robot":
        """With the learner that `info` describes. One that uses other sensors also brings its rate, and its teacher."""
        theirs = info.settings.decided(on_lines=bool(info.lines))
        same = theirs.inputs.sensors == self.info.settings.inputs.sensors
        kept = {name: getattr(self.settings, name) for name in BODY_SECTIONS if same or name != "loop"}
        robot = replace(self, settings=theirs.model_copy(update=kept))
        if same or teacher_kind(self.script) is CUSTOM:
            return robot
        usual = "bounce" if teacher_kind(self.profile.teacher).on_lines else self.profile.teacher
        return replace(robot, teacher=LINE_FOLLOW if robot.follows_lines else usual)

    def adopt(self, model: Model, source: object) -> Model:
        """A model from elsewhere, made this robot's. It brings its learner's settings, and not its guard's."""
        theirs, ours = model.info, self.running(model.info).info
        found = f"{source} does not fit {self.profile.name}:"
        advice = "Name the model's own robot with --board, or replay this one's logs to make a model for it."
        if theirs.outputs.kind != "command":
            raise RavqbotError(f"{found} it gives {theirs.outputs.kind}, not motor commands. {advice}")
        same_sonars = (
            theirs.shape.headings_deg == ours.shape.headings_deg if theirs.profile else theirs.sensors == ours.sensors
        ) and theirs.lines == ours.lines
        if not same_sonars:
            raise RavqbotError(
                f"{found} it takes the sonars {_sonars(theirs)}, and the robot has {_sonars(ours)}. {advice}"
            )
        if theirs.max_range != ours.max_range:
            raise RavqbotError(
                f"{found} its sonars reach {theirs.max_range:g} mm, and the robot's {ours.max_range:g}. {advice}"
            )
        return replace(Model.fresh(ours), state=model.state)

    def changes(self, before: "Robot") -> list[str]:
        """Each thing that differs, in words."""
        old, new = (dict(_flatten(robot._described())) for robot in (before, self))
        changed = [name for name in new | old if old.get(name) != new.get(name)]
        edited = (
            before.teacher_source and before.teacher_source != self._teacher()["source"] and "teacher" not in changed
        )
        return [f"{name}: {old.get(name)} -> {new.get(name)}" for name in changed] + ["teacher: its code"] * bool(
            edited
        )

    def _described(self) -> dict[str, Any]:
        info = self.info
        profile = self.profile.model_dump(exclude={"description", "unverified", "teacher"})
        return {"teacher": info.teacher, "seed": self.seed, "profile": profile} | info.settings.flat

    def pilot_config(self, teaches: bool = True) -> PilotConfig:
        """Unless it `teaches`, the teacher's commands are to be given."""
        guard = self._guard()  # first, since a robot that it refuses suits no teacher
        return {
            "ping_steps": self.ping_steps,
            "teacher": self._teacher(teaches),
            "guard": guard,
            "recovery": None if self.follows_lines else self._recovery(),
            "search": self._search(),
        }

    def _teacher(self, teaches: bool = True) -> TeacherConfig:
        name, groups, file, source = self.script, self.profile.groups, "", ""
        kind, metres = (
            teacher_kind(name) if teaches else GIVEN,
            dict(self.settings.teacher) | {"max_range_m": self.profile.sensing.max_range_m},
        )
        if kind is CUSTOM:
            if not (self.teacher_source or Path(name).is_file()):
                raise unknown("teacher", name, TEACHERS, "; or give the path of a Python file")
            file, source = Path(name).name, self.teacher_source or read_teacher(Path(name))
            groups |= {sonar.name: [index] for index, sonar in enumerate(self.profile.ranges)}
        if lacking := next((needed for needed in kind.needs if not any(groups[group] for group in needed)), None):
            raise UsageError(
                f"The teacher {name} needs a sonar that faces {' or '.join(lacking)}, and {self.profile.name} has "
                "none. Choose another with --teacher, such as bounce."
            )
        if kind not in (CUSTOM, GIVEN) and self.info.settings.inputs.sensors == (
            "ranges" if kind.on_lines else "lines"
        ):
            raise UsageError(
                f"The teacher {name} does not go with inputs.sensors={self.info.settings.inputs.sensors}, which this "
                "model or these settings have. Choose another with --teacher, or start a new model."
            )
        distances_mm = {key.removesuffix("_m"): round(1000 * value) for key, value in metres.items()}
        return TeacherConfig(
            kind=kind.module,
            mirrored=kind.mirrored,
            groups=groups,
            distances_mm=distances_mm,
            lines=self._lines(),
            circle_steps=self._steps(2 * math.pi / self.profile.body.top_turn_rad_s),
            seed=self.seed,
            file=file,
            source=source,
        )

    def _guard(self) -> GuardConfig:
        guard, body = self.settings.guard, self.profile.body
        speed_m_s = min(guard.max_speed_m_s, body.top_speed_m_s)
        # A reading can be a whole round of pings old, and acts only from the next step.
        delay_s = (self.ping_steps + 1) * self.period_s
        ahead, behind = [], []
        for index, sonar in sorted(enumerate(self.profile.ranges), key=lambda item: -abs(item[1].heading_deg)):
            cos, sin = math.cos(math.radians(sonar.heading_deg)), math.sin(math.radians(sonar.heading_deg))
            overhang_m = max(0, body.radius_m - sonar.x_m * cos - sonar.y_m * sin)
            too_near_m = overhang_m + guard.margin_m * (1 + abs(cos)) / 2 + speed_m_s * delay_s * abs(cos)
            entry = (index, round(1000 * too_near_m), 0 if self.follows_lines else 1 if sonar.heading_deg < 0 else -1)
            if abs(sonar.heading_deg) > 100:
                behind.append(entry)
            elif abs(sonar.heading_deg) < 70 or sonar.x_m >= -0.02:  # a wall beside the tail is already passed
                ahead.append(entry)
        if guard.enabled and not any(abs(sonar.heading_deg) < 70 for sonar in self.profile.ranges):
            raise UsageError(
                f"No sonar of {self.profile.name} faces forward, so the guard could not stop it. Mount one within "
                "70 degrees of straight ahead."
            )
        return {
            "enabled": guard.enabled,
            "max_forward": max(1, round(FULL * speed_m_s / body.top_speed_m_s)),
            "max_gain": math.ceil(FULL * guard.max_acceleration_m_s2 * self.period_s / body.top_speed_m_s),
            "hold_steps": self._steps(0.4),
            "ahead": ahead,
            "facing": [entry for entry in ahead if abs(self.profile.ranges[entry[0]].heading_deg) < 70],
            "behind": behind,
        }

    def _recovery(self) -> RecoveryConfig | None:
        kind, body = self.settings.guard.recovery, self.profile.body
        if kind == "none" or not self.settings.guard.enabled:
            return None
        if kind == "wiki":
            second = self._steps(1)
            nudges = ((FULL // 2, 0), (-FULL // 2, 0), (0, FULL // 2), (0, -FULL // 2))
            moves = [(forward, turn, second // 2, 3 * second // 2) for forward, turn in nudges]
        else:
            # Nothing watches the rear, so back up no further than the robot has just come.
            back = self._steps(0.06 / (body.top_speed_m_s / 2))
            least, most = (self._steps(math.radians(angle) / body.top_turn_rad_s) for angle in (40, 110))
            moves = [(-FULL // 2, 0, back, back), (0, -FULL, least, most)]
        return {
            "moves": moves,
            "until_free": kind == "wiki",
            "step_um": math.ceil(1e6 * body.top_speed_m_s * self.period_s / FULL),
            "blind_mm": 2000 if len(self.profile.ranges) == 1 else 10000,
            "max_turning_steps": self._steps(3 * math.pi / body.top_turn_rad_s),
            "ranges": len(self.profile.ranges),
            "front": self.profile.groups["front"],
        }

    def _lines(self) -> list[tuple[str, int, int]]:
        used = enumerate(self.profile.lines[: self.info.lines], len(self.profile.ranges))
        return [(mount.name, index, round(1000 * mount.y_m)) for index, mount in used]

    def _search(self) -> SearchConfig | None:
        if not self.follows_lines or self.settings.guard.recovery == "none":
            return None
        sweep_s = math.radians(SWEEP_DEG) / self.profile.body.top_turn_rad_s
        return {"lines": self._lines(), "blind_steps": self._steps(BLIND_S), "sweep_steps": self._steps(sweep_s)}

    def _steps(self, seconds: float) -> int:
        return max(1, round(seconds / self.period_s))


@dataclass(frozen=True)
class RobotChoice:
    """As much of a robot as the user has named."""

    board: str | None = None
    teacher: str | None = None
    settings: SettingsChoice = field(default_factory=SettingsChoice)
    seed: int | None = None

    def load(self, base: Robot | None = None) -> Robot:
        """What is not named is as in `base`, or else the default."""
        base = base or Robot(load_profile("pico-5"), Settings())
        if self.board:
            # A teacher that came with the profile goes with it.
            teacher = "" if base.teacher == base.profile.teacher else base.teacher
            profile = load_profile(self.board)
            scripts = read_parts(profile, profile_path(self.board).parent)
            base = replace(base, profile=profile, teacher=teacher, scripts=scripts)
        if self.teacher:
            base = replace(base, teacher=self.teacher, teacher_source="")
        return replace(base, settings=self.settings.load(base.settings), seed=chosen_seed(self.seed, base.seed))

    def load_with(self, model: Model | None, source: object, world: World) -> tuple[Robot, Model | None]:
        """A robot, and `model` made its own. What is not named is as the model has it."""
        if model is None:
            return self.load().suited_to(world), None
        own = replace(Robot.of(model.info), seed=1)
        if self.board:
            usual = {section: getattr(Settings(), section) for section in BODY_SECTIONS}
            own = Robot(own.profile, own.settings.model_copy(update=usual))
        robot = self.load(own).suited_to(world)
        adopted = robot.adopt(model, source)
        wanted, kept = robot.info.settings.flat, adopted.info.settings.flat
        if name := next((name for name in wanted if wanted[name] != kept[name]), None):
            raise UsageError(
                f"Got {name}={wanted[name]}, but {source} was made with {kept[name]}, and keeps that. Leave it out, or "
                "make a model with it by `ravqbot replay`."
            )
        return robot, adopted


def chosen_seed(seed: int | None, default: int = 1) -> int:
    return default if seed is None else seed


def _flatten(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if name in ("sonars", "channels"):
            value = {mount.pop("name"): mount for mount in value}
        elif name == "sensors":
            value = {str(number): sensors for number, sensors in enumerate(value, 1)}
        yield from (
            _flatten(value, f"{prefix}{name}.")
            if isinstance(value, dict) and name != "options"
            else [(prefix + name, value)]
        )


def _sonars(info: Info) -> str:
    headings = [f" at {heading} degrees" for heading in info.shape.headings_deg]
    return ", ".join(name + heading for name, heading in zip_longest(info.sensors, headings, fillvalue=""))
