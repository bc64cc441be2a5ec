"""What each chip's pins can do, and the check that a profile asks for nothing else."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

from ravqbot.errors import UsageError

if TYPE_CHECKING:
    from ravqbot.profile import Profile, Uart

Role = Literal["output", "pwm", "input", "pulled input", "adc"]

MOTOR_ROLES: dict[str, tuple[Role, ...]] = {
    "two-pwm": ("pwm", "pwm"),
    "dir-pwm": ("output", "pwm"),
    "two-dir-pwm": ("output", "output", "pwm"),
}
PICO_LED_PIN = 25  # on a Pico W it selects the radio chip, which holds the LED


@dataclass(frozen=True)
class Chip:
    gpios: Collection[int]
    adc: Collection[int]
    uart_ids: Collection[int]
    rp2: bool = False
    reserved: dict[int, str] = field(default_factory=dict)
    input_only: Collection[int] = ()  # these have no pull resistors either


CHIPS = {
    "rp2040": Chip(gpios=range(30), adc=range(26, 30), uart_ids=(0, 1), rp2=True),
    "rp2350a": Chip(gpios=range(30), adc=range(26, 30), uart_ids=(0, 1), rp2=True),
    "rp2350b": Chip(gpios=range(48), adc=range(40, 48), uart_ids=(0, 1), rp2=True),
    "esp32": Chip(
        gpios=(*range(20), 21, 22, 23, 25, 26, 27, *range(32, 40)),
        adc=(0, 2, 4, 12, 13, 14, 15, 25, 26, 27, *range(32, 40)),
        uart_ids=(1, 2),  # UART 0 is the REPL
        reserved=dict.fromkeys((1, 3), "the REPL") | dict.fromkeys(range(6, 12), "the flash"),
        input_only=range(34, 40),
    ),
    "esp32s3": Chip(
        gpios=(*range(22), *range(26, 49)),
        adc=range(1, 19),
        uart_ids=(1, 2),
        reserved=dict.fromkeys((19, 20), "USB")
        | dict.fromkeys(range(26, 33), "the flash")
        | dict.fromkeys((43, 44), "the REPL"),
    ),
}


class Use(NamedTuple):
    key: str  # where the profile names the pin
    pin: int
    role: Role


def check_pins(profile: "Profile") -> None:
    """Refuse a profile that uses a pin twice, or for something that its chip cannot do there."""
    if profile.chip is None:
        return
    chip = CHIPS[profile.chip]
    uses = list(_uses(profile))
    problems = [*_impossible(uses, chip), *_shared(uses), *_named_led(profile, uses, chip)]
    if chip.rp2:
        problems += _shared_pwm(uses)
    if profile.uart:
        problems += _uart(profile.uart, chip)
    if problems:
        raise UsageError(f"The pins of {profile.name} cannot work on the {profile.chip}: {'; '.join(problems)}.")


def _uses(profile: "Profile") -> Iterator[Use]:
    wanted: list[tuple[str, int | str | None, Role]] = []
    for sonar in profile.sonars:
        wanted.append((f"the trigger of sonar {sonar.name!r}", sonar.trigger, "output"))
        wanted.append((f"the echo of sonar {sonar.name!r}", sonar.echo, "input"))
    if motors := profile.motors:
        for side, motor in ("left", motors.left), ("right", motors.right):
            roles = zip(motor.pins, MOTOR_ROLES[motors.scheme], strict=True)
            wanted += [(f"motors.{side}", pin, role) for pin, role in roles]
        wanted.append(("motors.enable_pin", motors.enable_pin, "output"))
    if profile.button:
        wanted.append(("button.pin", profile.button.pin, "pulled input"))
    if profile.led:
        wanted.append(("led.pin", profile.led.pin, "output"))
    if profile.bumpers:
        wanted.append(("bumpers.left", profile.bumpers.left.pin, "pulled input"))
        wanted.append(("bumpers.right", profile.bumpers.right.pin, "pulled input"))
    if profile.encoders:
        wanted.append(("encoders.left", profile.encoders.left, "input"))
        wanted.append(("encoders.right", profile.encoders.right, "input"))
    if profile.battery:
        wanted.append(("battery.pin", profile.battery.pin, "adc"))
    if profile.uart:
        wanted += [("uart.tx", profile.uart.tx, "output"), ("uart.rx", profile.uart.rx, "input")]
    return (Use(key, pin, role) for key, pin, role in wanted if isinstance(pin, int))


def _impossible(uses: list[Use], chip: Chip) -> Iterator[str]:
    for key, pin, role in uses:
        found = f"{key} is GPIO {pin}, which"
        if pin not in chip.gpios:
            yield f"{found} does not exist, so give a GPIO number (not a header position)"
        elif pin in chip.reserved:
            yield f"{found} serves {chip.reserved[pin]}, so choose another pin"
        elif role == "adc" and pin not in chip.adc:
            yield f"{found} has no ADC, so choose from {_listed(chip.adc)}"
        elif pin in chip.input_only and role not in ("input", "adc"):
            lack = "has no pull resistor" if role == "pulled input" else "is input only"
            yield f"{found} {lack}, so choose a pin below {min(chip.input_only)}"


def _shared(uses: list[Use]) -> Iterator[str]:
    first: dict[int, Use] = {}
    for use in uses:
        if (other := first.setdefault(use.pin, use)) is not use:
            yield f"GPIO {use.pin} is both {other.key} and {use.key}, so give each its own pin"


def _shared_pwm(uses: list[Use]) -> Iterator[str]:
    first: dict[int, Use] = {}
    for use in uses:
        if use.role != "pwm":
            continue
        # Sixteen channels repeat over GPIO 0-31, and the RP2350B's eight more over GPIO 32-47.
        channel = use.pin % 16 if use.pin < 32 else 16 + use.pin % 8
        if (other := first.setdefault(channel, use)).pin != use.pin:
            yield (
                f"GPIO {other.pin} ({other.key}) and GPIO {use.pin} ({use.key}) share a PWM channel "
                "and would always have the same duty, so move one"
            )


def _named_led(profile: "Profile", uses: list[Use], chip: Chip) -> Iterator[str]:
    if not profile.led or profile.led.pin != "LED":
        return
    if not chip.rp2 or profile.led.kind == "neopixel":
        yield 'led.pin is "LED", which names only the plain LED of an rp2 board, so give a GPIO number'
    elif profile.chip != "rp2350b":
        for use in uses:
            if use.pin == PICO_LED_PIN:
                yield f'{use.key} is GPIO {use.pin}, which a Pico needs for "LED", so move it or the LED'


def _uart(uart: "Uart", chip: Chip) -> Iterator[str]:
    if uart.id not in chip.uart_ids:
        yield f"uart.id is {uart.id}, but only {_listed(chip.uart_ids)} are free, so choose one of those"
    elif chip.rp2:
        # Pins come in fours (TX, RX, CTS, RTS), given to UART 0, 1, 1, 0, and so on.
        tx_pins = [pin for pin in chip.gpios if pin % 4 == 0 and (pin + 4) // 8 % 2 == uart.id]
        for name, pin, allowed in ("tx", uart.tx, tx_pins), ("rx", uart.rx, [tx + 1 for tx in tx_pins]):
            if pin not in allowed:
                yield (
                    f"uart.{name} is GPIO {pin}, which UART {uart.id} cannot use for that, "
                    f"so choose from {_listed(allowed)}"
                )


def _listed(numbers: Collection[int]) -> str:
    return ", ".join(map(str, numbers))
