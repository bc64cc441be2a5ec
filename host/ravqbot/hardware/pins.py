"""The check that a profile asks nothing of a pin that its chip cannot do."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from ravqbot.errors import UsageError
from ravqbot.hardware.chips import CHIPS, Chip
from ravqbot.hardware.profile import MOTOR_ROLES, Profile, Uart
from ravqbot.hardware.sensors import Role


class Use(NamedTuple):
    key: str  # where the profile names the pin
    pin: int
    role: Role


def check_pins(profile: Profile) -> None:
    """Refuse a profile that uses a pin twice, or for something that its chip cannot do there."""
    if profile.chip is None:
        return
    chip = CHIPS[profile.chip]
    used = list(pin_uses(profile))
    problems = [*_impossible(used, chip), *_shared(used), *_named_led(profile, used, chip)]
    if chip.rp2:
        problems += _shared_pwm(used)
    if profile.uart:
        problems += _uart(profile.uart, chip)
    if problems:
        raise UsageError(f"The pins of {profile.name} cannot work on the {profile.chip}: {'; '.join(problems)}.")


def pin_uses(profile: Profile) -> Iterator[Use]:
    wanted: list[tuple[str, int | str | None, Role]] = []
    for sonar in profile.sonars:
        wanted.append((f"the trigger of sonar {sonar.name!r}", sonar.trigger, "output"))
        wanted.append(
            (f"the echo of sonar {sonar.name!r}", sonar.echo if sonar.echo != sonar.trigger else None, "input")
        )
    for sensors in profile.sensors:
        kind, battery = sensors.traits, profile.battery and profile.battery.pin
        shared = zip(sensors.pins, kind.shared_pins, strict=False)
        wanted += [
            (f"a pin of the {sensors.kind} sensors", pin, role)
            for pin, role in shared
            if not (kind.lends_pin and pin == battery)
        ]
        if kind.channel_pin:
            wanted += [(f"the pin of {each.name!r}", each.pin, kind.channel_pin) for each in sensors.channels]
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


def _named_led(profile: Profile, uses: list[Use], chip: Chip) -> Iterator[str]:
    if not profile.led or profile.led.pin != "LED":
        return
    if not chip.rp2 or profile.led.kind == "neopixel":
        yield 'led.pin is "LED", which names only the plain LED of an rp2 board, so give a GPIO number'
    for use in uses:
        if use.pin == chip.led_pin and profile.led.kind == "plain":
            yield f'{use.key} is GPIO {use.pin}, which a Pico needs for "LED", so move it or the LED'


def _uart(uart: Uart, chip: Chip) -> Iterator[str]:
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
