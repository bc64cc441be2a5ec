"""A robot's profile: its pins, motors, sonars and body. Firmware, simulator and virtual robot all use it."""

from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, model_validator

from ravqbot.hardware.chips import CHIPS
from ravqbot.hardware.sensors import SENSOR_KINDS, Role, SensorKind
from ravqbot.tomlfile import Section

MAX_SONARS = 31
SIDES = ("left", "right")

Gpio = Annotated[int, Field(ge=0, le=63)]
Level = Literal["low", "high"]
Script = Annotated[str, Field(pattern=r"^[A-Za-z_]\w*\.py$")]  # a file beside the profile

MOTOR_ROLES: dict[str, tuple[Role, ...]] = {
    "two-pwm": ("pwm", "pwm"),
    "dir-pwm": ("output", "pwm"),
    "two-dir-pwm": ("output", "output", "pwm"),
    "servo": ("pwm",),
    "driver": (),
}
# The headings, in degrees, of the sonars in each group. A sonar at 10 degrees is in two.
GROUPS = {
    "front": (-15, 15),
    "front_left": (5, 69.9),
    "front_right": (-69.9, -5),
    "left": (70, 110),
    "right": (-110, -70),
}


class Body(Section):
    radius_m: float = Field(gt=0, le=1)
    track_m: float = Field(gt=0, le=2)
    top_speed_m_s: float = Field(gt=0, le=2)  # what a forward command of 1 asks for
    top_turn_rad_s: float = Field(gt=0, le=10)  # what a turn command of 1 asks for
    wheel_speed_m_s: float = Field(gt=0, le=10)  # a wheel at full duty


class Motor(Section):
    # two-pwm: [forward, backward]. dir-pwm: [direction (low is forward), pwm].
    # two-dir-pwm: [forward, backward, pwm]. servo: [signal].
    pins: list[Gpio] = Field(default_factory=list)
    invert: bool = False
    dead_band: float | None = Field(None, ge=0, lt=1)  # this wheel's own, as `check` measures it
    trim: float = Field(1.0, ge=0.3, le=1)  # slows the stronger wheel to the other's pace
    stop_us: int = Field(1500, ge=1000, le=2000)  # the pulse at which a servo stands still


class Motors(Section):
    scheme: Literal["two-pwm", "dir-pwm", "two-dir-pwm", "servo", "driver"]
    left: Motor = Motor.model_validate({})
    right: Motor = Motor.model_validate({})
    driver: Script | None = None
    options: dict[str, JsonValue] = Field(default_factory=dict)  # for that driver
    enable_pin: Gpio | None = None  # held high while the motors may turn
    # That scheme's driver may be an L298N, which lets the current die away between pulses unless they are long.
    pwm_hz: int = Field(
        default_factory=lambda given: 100 if given.get("scheme") == "two-dir-pwm" else 20000, ge=20, le=100000
    )
    dead_band: float = Field(0.0, ge=0, lt=1)  # the duty below which a wheel does not turn
    max_duty: float = Field(1.0, gt=0, le=1)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        expected = len(MOTOR_ROLES[self.scheme])
        if {len(self.left.pins), len(self.right.pins)} != {expected}:
            raise ValueError(f"the scheme {self.scheme} takes {expected} pins for each motor")
        if (self.scheme == "driver") != bool(self.driver):
            raise ValueError('give scheme = "driver" and driver = "FILE.py" together')
        if (widest := max(self.dead_bands)) >= self.max_duty:
            raise ValueError(f"dead_band ({widest}) must be below max_duty ({self.max_duty})")
        return self

    @property
    def wheels(self) -> tuple[Motor, Motor]:
        return self.left, self.right

    @property
    def dead_bands(self) -> list[float]:
        return [self.dead_band if motor.dead_band is None else motor.dead_band for motor in self.wheels]


class Sensing(Section):
    """What all the sonars have in common. Only the simulator uses anything but the range."""

    max_range_m: float = Field(4.0, ge=0.2, le=30)
    cone_deg: float = Field(15.0, ge=0, le=90)
    max_incidence_deg: float = Field(55.0, gt=0, le=90)  # a wall met further off its normal returns no echo
    noise_m: float = Field(0.01, ge=0, le=1)
    noise_fraction: float = Field(0.01, ge=0, le=1)
    dropout: float = Field(0.005, ge=0, le=1)


class Mount(Section):
    name: str = Field(min_length=1, max_length=32)
    x_m: float = Field(ge=-1, le=1)  # forward of the centre
    y_m: float = Field(ge=-1, le=1)  # left of the centre
    heading_deg: float = Field(ge=-180, le=180)  # anticlockwise from straight ahead


class Sonar(Mount):
    trigger: Gpio | None = None
    echo: Gpio | None = None  # the same pin, for a sonar with three


class Channel(Mount):
    heading_deg: float = Field(0, ge=-180, le=180)
    pin: Gpio | None = None
    levels: tuple[int, int] | None = None  # a line sensor's values over the floor and over a line


class Sensors(Section):
    """All that one driver reads."""

    kind: Literal[tuple(SENSOR_KINDS)]  # type: ignore[valid-type]
    channels: list[Channel] = Field(min_length=1, max_length=MAX_SONARS)
    pins: list[Gpio] = Field(default_factory=list)  # that its channels share
    driver: Script | None = None
    options: dict[str, JsonValue] = Field(default_factory=dict)
    period_ms: int = Field(0, ge=0, le=1000)  # between one channel's readings, if it has none for each step

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        kind = self.traits
        if bool(kind.driver) == bool(self.driver):
            raise ValueError('give driver = "FILE.py" with the kinds range and line, and with no other')
        if kind.driver and (len(self.pins) != len(kind.shared_pins) or any(c.pin is None for c in self.channels)):
            raise ValueError(f"the kind {self.kind} takes {len(kind.shared_pins)} pins, and a pin for each channel")
        if any(floor == line for floor, line in self.levels):
            raise ValueError("a channel's two levels are the same; remove them, and run `ravqbot check`")
        return self

    @property
    def traits(self) -> SensorKind:
        return SENSOR_KINDS[self.kind]

    @property
    def levels(self) -> list[tuple[int, int]]:
        return [channel.levels or self.traits.levels for channel in self.channels]


class Switch(Section):
    pin: Gpio
    active: Level = "low"  # the pin is pulled to the other level


class Led(Section):
    pin: Gpio | Literal["LED"]
    kind: Literal["plain", "neopixel"] = "plain"
    active: Level = "high"


class Bumpers(Section):
    left: Switch
    right: Switch


class Encoders(Section):
    """One channel of each wheel's encoder, which is enough to tell that it turns."""

    left: Gpio
    right: Gpio


class Battery(Section):
    pin: Gpio
    min_reading: int = Field(ge=1, le=65535)  # below this `read_u16()`, the motors have no power


class Uart(Section):
    id: int = Field(ge=0, le=2)
    tx: Gpio
    rx: Gpio
    baud: int = Field(115200, ge=9600, le=921600)


class Profile(Section):
    name: str
    description: str = ""
    unverified: list[str] = Field(default_factory=list)
    chip: Literal[tuple(CHIPS)] | None = None  # type: ignore[valid-type]  # none: simulation only
    teacher: str = "wall-follow"
    body: Body
    sensing: Sensing = Sensing.model_validate({})
    sonars: list[Sonar] = Field(default_factory=list, max_length=MAX_SONARS)
    sensors: list[Sensors] = Field(default_factory=list, max_length=MAX_SONARS)
    hook: Script | None = None
    motors: Motors | None = None
    button: Switch | None = None
    led: Led | None = None
    bumpers: Bumpers | None = None
    encoders: Encoders | None = None
    battery: Battery | None = None
    uart: Uart | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        names = [mount.name for mount in self.ranges + self.lines]
        if not self.ranges or len(names) > MAX_SONARS:
            raise ValueError(
                f"it has {len(self.ranges)} sonars or other ranges; give 1 to {MAX_SONARS}, lines included"
            )
        if len(set(names)) < len(names):
            raise ValueError(f"two sensors share a name among {', '.join(names)}; rename one")
        if (self.chip is None) != (self.motors is None):
            raise ValueError("give both chip and [motors] for a real robot, or neither for a simulated one")
        for sonar in self.sonars:
            if self.chip and None in (sonar.trigger, sonar.echo):
                raise ValueError(f"sonar {sonar.name!r} needs a trigger and an echo pin")
        return self

    def measuring(self, what: str) -> list[Sensors]:
        return [sensors for sensors in self.sensors if sensors.traits.measures == what]

    @property
    def ranges(self) -> list[Mount]:
        """A step's readings are these, and then the `lines`, if its skill uses them."""
        return [*self.sonars, *(channel for sensors in self.measuring("range") for channel in sensors.channels)]

    @property
    def lines(self) -> list[Mount]:
        return [channel for sensors in self.measuring("line") for channel in sensors.channels]

    @property
    def has_own_drivers(self) -> bool:
        return bool(self.motors and self.motors.driver) or any(sensors.driver for sensors in self.sensors)

    @property
    def groups(self) -> dict[str, list[int]]:
        """The sonars that face each way."""
        headings = list(enumerate(sonar.heading_deg for sonar in self.ranges))
        groups = {name: [i for i, h in headings if low <= h <= high] for name, (low, high) in GROUPS.items()}
        return groups | {"back": [i for i, heading in headings if abs(heading) >= 135]}

    @property
    def max_range_mm(self) -> int:
        return round(self.sensing.max_range_m * 1000)
