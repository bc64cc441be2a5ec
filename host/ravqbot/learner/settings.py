"""Every setting, with its default and its limits. docs/settings.md explains them."""

import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ravqbot import tomlfile
from ravqbot.errors import UsageError, unknown
from ravqbot.files import to_json
from ravqbot.tomlfile import Section

PRESETS = Path(__file__).with_name("presets")

GovernorKind = Literal["balanced", "changes", "histories", "models", "episodes", "none", "fifo", "reservoir"]
QuantiserKind = Literal["plain", "adaptive", "experimental", "gng", "equilibrium-gng"]
BODY_SECTIONS = ("teacher", "person", "guard", "loop")  # the others are the learner's
NO_HORIZON_M = 100
GAS_KINDS = ("gng", "equilibrium-gng")


def _as_list(value: Any) -> Any:
    """Let `mask=1,1,8` stand for a list on the command line."""
    return value.split(",") if isinstance(value, str) else [value] if isinstance(value, int | float) else value


Mask = Annotated[list[Annotated[float, Field(ge=0, le=127)]], BeforeValidator(_as_list)]


class BehaviourSettings(Section):
    kind: Literal["imitation", "ico"] = "imitation"
    count_person: bool = True


class InputsSettings(Section):
    sensors: Literal["auto", "ranges", "lines", "all"] = "auto"
    clean: bool = True
    knee: Annotated[float, Field(ge=0, le=1)] | Literal["auto", "fitted"] = "auto"
    horizon_m: Annotated[float, Field(ge=0.1, le=NO_HORIZON_M)] | Literal["auto"] = "auto"
    previous_command: Literal["auto", "none", "coarse", "exact"] = "auto"


class ObserverSettings(Section):
    kind: QuantiserKind = "adaptive"
    window: int = Field(5, ge=1, le=64)
    epsilon: float = Field(0.1, ge=0, le=7.5)
    delta: float = Field(0.14, gt=0, le=7.5)
    alpha: float = Field(0.03, ge=0, le=1)
    max_models: int = Field(16, ge=1, le=254)
    mask: Mask | None = None
    adding: bool = True
    learning: bool = True
    # A neural gas uses these in place of window, epsilon, delta and alpha.
    winner_rate: float = Field(0.2, ge=0, le=1)
    neighbour_rate: float = Field(0.006, ge=0, le=1)
    insert_every: int = Field(100, ge=1, le=1_000_000)
    max_age: int = Field(50, ge=1, le=253)
    error_decay: float = Field(0.995, ge=0.5, le=0.9995)
    threshold: float = Field(0.05, ge=0, le=1000)


class QuantiserSettings(ObserverSettings):
    window: int = Field(1, ge=1, le=64)
    epsilon: float = Field(0.5, ge=0, le=7.5)
    delta: float = Field(0.2, gt=0, le=7.5)
    alpha: float = Field(1 / 32, ge=0, le=1)
    sees: Literal["targets", "all"] = "targets"
    target_weight: float = Field(1, gt=0, le=127)


class GovernorSettings(Section):
    kind: GovernorKind = "balanced"
    slots: int = Field(256, ge=1, le=4096)
    updates: int = Field(4, ge=1, le=64)
    person_copies: int = Field(32, ge=1, le=4096)
    person_patience: int = Field(300, ge=1, le=10**9)
    keep_rare: bool = True
    shares: Literal["auto", "equal", "proportional"] = "auto"
    history: int = Field(5, ge=1, le=256)
    episode_steps: int = Field(9, ge=1, le=64)


class NetworkSettings(Section):
    units: Literal["leaky", "sigmoid"] = "leaky"
    hidden: int = Field(16, ge=1, le=60)
    rate: float | None = Field(None, ge=0.001, le=2)
    momentum: float = Field(0, ge=0, le=0.95)
    prime_offset: float = Field(0.1, ge=0, le=0.25)
    recurrent: bool = False
    context_start: float = Field(0.5, ge=0, le=1)
    decay: bool = True
    average: bool = True
    quick_start: bool | Literal["auto"] = "auto"
    loss: Literal["auto", "squared", "robust"] = "auto"
    exact_stops: bool = True


class IcoSettings(Section):
    rate: float = Field(1, ge=0, le=16)
    bank: Literal["resonator", "boxcar"] = "resonator"
    filters: int = Field(5, ge=1, le=10)
    frequency: float = Field(0.2, ge=0.01, le=0.2)  # in cycles per step; resonator k has 1/k of it
    reflex_frequency: float = Field(0.1, ge=0.01, le=0.2)
    quality: float = Field(0.6, ge=0.51, le=1)
    taps: int = Field(10, ge=1, le=100)  # boxcar k has 1/k of them
    reach_m: float = Field(0.45, ge=0.1, le=4)
    speed: float = Field(0.6, ge=0.1, le=1)
    back_steps: int = Field(4, ge=1, le=25)
    turn_steps: int = Field(15, ge=1, le=100)


class TeacherSettings(Section):
    clear_m: float = Field(0.525, ge=0.05, le=5)
    near_m: float = Field(0.375, ge=0.05, le=5)
    far_m: float = Field(0.525, ge=0.05, le=5)
    side_m: float = Field(0.225, ge=0.02, le=5)

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.near_m > self.far_m:
            raise ValueError(f"near_m ({self.near_m}) is beyond far_m ({self.far_m}); raise far_m too")
        return self


class PersonSettings(Section):
    delay_s: float = Field(0.3, ge=0, le=3)
    sloppiness: float = Field(1, ge=0, le=10)


class GuardSettings(Section):
    enabled: bool = True
    margin_m: float = Field(0.165, ge=0.02, le=2)
    max_speed_m_s: float = Field(0.4, ge=0.02, le=2)
    max_acceleration_m_s2: float = Field(1.0, ge=0.05, le=20)
    recovery: Literal["back-and-turn", "wiki", "none"] = "back-and-turn"


class LoopSettings(Section):
    rate_hz: Annotated[float, Field(ge=5, le=50)] | Literal["auto"] = "auto"

    @property
    def period_ms(self) -> int:
        return round(1000 / float(self.rate_hz))  # once it is decided


class Settings(Section):
    behaviour: BehaviourSettings = BehaviourSettings()
    inputs: InputsSettings = InputsSettings()
    observer: ObserverSettings = ObserverSettings()
    quantiser: QuantiserSettings = QuantiserSettings()
    governor: GovernorSettings = GovernorSettings()
    network: NetworkSettings = NetworkSettings()
    ico: IcoSettings = IcoSettings()
    teacher: TeacherSettings = TeacherSettings()
    person: PersonSettings = PersonSettings()
    guard: GuardSettings = GuardSettings()
    loop: LoopSettings = LoopSettings()

    @property
    def flat(self) -> dict[str, Any]:
        """By "section.key"."""
        return {f"{name}.{key}": value for name, section in self for key, value in section}

    def decided(
        self, drives: bool = False, remembers: bool = False, own_teacher: bool = False, on_lines: bool = False
    ) -> Self:
        """With each `auto` decided: for a table, or for a learner that `drives`, by what its teacher is like."""
        # Nothing says how far a user's own teacher looks.
        horizon_m = (
            max(1.5, 2 * self.teacher.clear_m, 2 * self.teacher.far_m) if drives and not own_teacher else NO_HORIZON_M
        )
        sensors = ("lines" if on_lines else "ranges") if self.inputs.sensors == "auto" else self.inputs.sensors
        return self._filled(
            {
                "inputs.sensors": sensors,
                "loop.rate_hz": 10 if sensors == "ranges" else 25,
                "inputs.knee": 3 / 64 if drives else 1 / 32,
                "inputs.horizon_m": horizon_m,
                "inputs.previous_command": "coarse" if remembers else "none",
                "governor.shares": "equal",
                "network.quick_start": False,
                "network.loss": "squared",
            }
        )

    def for_table(self, numbers: bool) -> Self:
        """The same, for a learner of labels or of `numbers`."""
        # Models of the inputs, and a last command among them, could not follow a scale that changes.
        steady = self.quantiser.sees == "all" or self.inputs.previous_command in ("coarse", "exact")
        wanted: dict[str, Any] = {"inputs.knee": 1 / 32 if steady else "fitted", "network.quick_start": True}
        return self._filled(
            wanted | ({"governor.shares": "proportional", "network.loss": "robust"} if numbers else {})
        ).decided()

    def _filled(self, autos: Mapping[str, Any]) -> Self:
        values = self.model_dump()
        for name, value in autos.items():
            section, key = name.split(".")
            if values[section][key] == "auto":
                values[section][key] = value
        return self.model_validate(values)


def load_settings(
    preset: str | None = None, config: Path | None = None, assignments: Iterable[str] = (), base: Settings | None = None
) -> Settings:
    """`base` or the defaults, overridden in turn by a preset, a TOML file and `section.key=value` texts."""
    values = (base or Settings()).model_dump()
    for path in filter(None, (preset and tomlfile.locate("preset", preset, PRESETS), config)):
        _apply(values, Path(path))
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise UsageError(f"--set got {assignment!r}, but takes section.key=value, such as network.hidden=8.")
        _assign(values, name.strip().lower(), _parse(text.strip()))
    return tomlfile.check(Settings, values, "Bad setting")


def _apply(values: dict[str, Any], path: Path) -> None:
    tables = tomlfile.read(path)
    if path.parent == PRESETS and "extends" in tables:
        _apply(values, PRESETS / f"{tables.pop('extends')}.toml")
    tables.pop("description", None)
    for section, table in tables.items():
        if not isinstance(table, dict):
            raise UsageError(f"{path}: {section} stands outside any section. Put it under one, such as [network].")
        for key, value in table.items():
            _assign(values, f"{section}.{key}", value)


def _assign(values: dict[str, Any], name: str, value: Any) -> None:
    section, _, key = name.partition(".")
    if key not in values.get(section, ()):
        sections = [section] if section in values else values
        raise unknown("setting", name, (f"{section}.{key}" for section in sections for key in values[section]))
    values[section][key] = value


def _parse(text: str) -> Any:
    """A TOML value; or, since nobody quotes words in a shell, the text itself."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except ValueError:
        return text.lower()


@dataclass(frozen=True)
class SettingsChoice:
    preset: str | None = None
    config: Path | None = None
    assignments: tuple[str, ...] = ()

    @classmethod
    def of(cls, values: Mapping[str, Any] | None) -> Self:
        """From a script's `{"section.key": value}`."""
        if not isinstance(values, Mapping | None):
            raise UsageError(f"Got settings={values!r:.40}. Give a dictionary, such as {{'network.hidden': 8}}.")
        return cls(assignments=tuple(f"{name}={to_json(value)}" for name, value in (values or {}).items()))

    def load(self, base: Settings | None = None) -> Settings:
        """A preset replaces the learner's settings in `base`; a file and `--set` adjust any."""
        if self.preset and base:
            base = Settings(**{section: getattr(base, section) for section in BODY_SECTIONS})
        return load_settings(self.preset, self.config, self.assignments, base)
