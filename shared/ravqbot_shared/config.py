"""The types of all that the host hands to a board. Only annotations use them, so no board loads this module."""

from array import array
from collections.abc import Callable
from typing import Any, Literal, NotRequired, TypedDict

Region = list[int]  # its first word and its length


class Part(TypedDict):
    """One part of a plan. It also holds the constants that only its kernels read."""

    kernel: str  # the module that has them, in viper and in the reference
    at: dict[str, Region]
    status: list[str]  # the names of the single words in the region `status`


class CorePart(Part):
    range: int
    lines: int
    coarse_previous: NotRequired[int]
    fitted: NotRequired[int]


class QuantiserPart(Part):
    width: int
    mask: list[int]


class GovernorPart(Part):
    kind: str
    slots: int
    person_copies: int
    person_patience: int
    keep_rare: int
    exact_stops: int
    depth: int
    updates: int
    inputs: int
    stride: int
    context: int


class NetworkPart(Part):
    inputs: int
    fan_in: int
    hidden: int
    outputs: int
    max_weight: int
    start_steps: list[int]


class IcoPart(Part):
    ahead: list[int]
    left: list[int]
    right: list[int]
    reach_mm: int
    speed: int
    back_steps: int
    turn_steps: int


class Parts(TypedDict, total=False):
    core: CorePart
    observer: QuantiserPart
    quantiser: QuantiserPart
    governor: GovernorPart
    network: NetworkPart
    ico: IcoPart


class Plan(Parts):
    learner: str  # the module of its behaviour
    words: int
    state_words: int  # the first so many, which a model keeps
    start: list[list[int]]  # each region that does not start at 0, and its value


KernelLoader = Callable[[Plan, str, "array[int]"], Any]  # gives the named part's kernels: viper or the reference


class TeacherConfig(TypedDict):
    kind: str
    mirrored: bool
    groups: dict[str, list[int]]  # the sonars that face each way
    distances_mm: dict[str, int]
    lines: list[tuple[str, int, int]]  # each line sensor in use: its name, its reading's index, and mm to the left
    circle_steps: int  # in which it turns full circle
    seed: int
    file: str  # this and `source` are a user's teacher's, and otherwise empty
    source: str


class GuardConfig(TypedDict):
    enabled: bool
    max_forward: int
    max_gain: int  # in one step
    hold_steps: int
    ahead: list[tuple[int, int, int]]  # a sonar, the reading that is too near, and which way leads away, or 0
    facing: list[tuple[int, int, int]]  # those of them that do not look sideways
    behind: list[tuple[int, int, int]]


class RecoveryConfig(TypedDict):
    moves: list[tuple[int, int, int, int]]  # forward, turn, and the least and most steps
    until_free: bool  # leave out the remaining moves once one has worked
    step_um: int  # travel in a step, for each unit of forward command
    blind_mm: int
    max_turning_steps: int
    ranges: int
    front: list[int]


class SearchConfig(TypedDict):
    lines: list[tuple[str, int, int]]
    blind_steps: int  # for which it carries on without the line
    sweep_steps: int  # of turning to one side


class PilotConfig(TypedDict):
    ping_steps: int  # the most between one sonar's pings
    teacher: TeacherConfig
    guard: GuardConfig
    recovery: RecoveryConfig | None
    search: SearchConfig | None  # a line follower's, in place of that


# Its pin; whether that is low when pressed; and if the input can latch high, its pad's register, or else 0.
SwitchConfig = tuple[int, bool, int]


class WheelConfig(TypedDict):
    pins: list[int]
    invert: bool
    min_duty: int  # the dead band, of 65535
    forward_duty: int  # beyond that, for each unit of command
    turn_duty: int


class MotorsConfig(TypedDict):
    scheme: str
    wheels: list[WheelConfig]  # left and right
    enable_pin: int | None
    pwm_hz: int
    max_duty: int


class PartConfig(TypedDict):
    """A driver or a hook, which is a module of its own."""

    module: str
    place: str  # the file and line of the function that each step calls
    options: dict[str, Any]


class SensorsConfig(PartConfig):
    first: int  # the index of its first reading
    count: int
    levels: list[tuple[int, int]]  # over the floor and over a line; none for ranges
    dead_steps: int  # without a new value


class ExtrasConfig(TypedDict):
    sensors: list[SensorsConfig]
    motors: PartConfig | None
    hook: PartConfig | None
    names: list[str]  # of the readings


# A part of the loop: whether it turns the sonars on by one, looks for a request and takes a step; then a sleep, in ms.
Slot = tuple[int, int, int, int]


class BoardConfig(TypedDict):
    seed: int
    known_answer: int
    ranges: int  # how many of the readings
    pilot: PilotConfig
    motors: MotorsConfig
    period_ms: int
    schedule: list[Slot]
    pings: int  # in a step
    sonar_rests: bool  # a lone one sits out every other turn
    runs_own_code: bool
    dead_turns: int  # a sonar's turns in about a second
    max_range_mm: int
    sonars: list[tuple[str, int, int]]  # name, trigger and echo
    hard_irq: bool
    watchdog_register: int  # 0 where the watchdog cannot be stopped
    usb_register: int  # the buffer control of the endpoint that sends to the host; 0 if it is not known
    button: SwitchConfig | None
    led: tuple[int | str, bool, bool] | None  # its pin, whether it is a NeoPixel, and whether low lights it
    bumpers: list[SwitchConfig]  # left and right, or none
    encoders: list[int]
    battery: tuple[int, int] | None  # its pin, and the least reading with power
    uart: tuple[int, int, int, int] | None  # id, baud, tx and rx
    wifi: bool
    extras: ExtrasConfig | None


# Its number; its build, which is the suffix of the plan and kernels for its settings; and its name.
Skill = tuple[int, str, str]

# Why the robot last stopped, or refused to start. The host puts each into words.
ModelFault = Literal["", "model-damaged", "model-mismatched", "model-newer"]
RunFault = Literal["late", "silent", "stuck", "unplugged", "exception", "memory", "slow", "lost"]
SkillFault = Literal["", "bad-name", "name-taken", "too-many-skills", "no-skill", "skill-in-use", "no-undo"]
Fault = ModelFault | RunFault | SkillFault | Literal["self-test", "untrained", "unsaved"]
