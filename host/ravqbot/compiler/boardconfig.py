"""A robot as the whole numbers that the firmware's drivers use."""

from ravqbot.compiler.parts import extras_config
from ravqbot.errors import UsageError
from ravqbot.hardware import CHIPS, Chip, Motor, Profile, Switch
from ravqbot.learner import Model
from ravqbot.robot import Robot
from ravqbot.teachers import teacher_kind
from ravqbot_shared.config import BoardConfig, Slot, SwitchConfig, WheelConfig
from ravqbot_shared.records import FULL
from ravqbot_shared.selftest import known_answer

DEAD_MS = 1000  # without an answer from a sonar

RP2_USB_IN_REGISTER = 0x50100090  # of endpoint 2, on both chips


def board_config(robot: Robot, wifi: bool = False) -> BoardConfig:
    profile = robot.profile
    motors, led, battery, uart = profile.motors, profile.led, profile.battery, profile.uart
    if motors is None:
        raise UsageError(f"The profile {profile.name} has no pins, so it is only for `sim`. See `ravqbot boards`.")
    chip = CHIPS[str(profile.chip)]
    if teacher_kind(robot.teacher).controls:
        raise UsageError(f"{robot.teacher} is a model, for `sim` and `compare`. To teach a board by hand, use `teach`.")
    turn_ms, pilot = robot.period_ms * robot.steps_per_ping, robot.pilot_config()
    return {
        "seed": robot.seed,
        "known_answer": known_answer(Model.fresh(robot.info).learner()),
        "ranges": len(profile.ranges),
        "pilot": pilot,
        "motors": {
            "scheme": motors.scheme,
            "wheels": [_wheel(profile, *wheel) for wheel in zip(motors.wheels, motors.dead_bands, strict=True)],
            "enable_pin": motors.enable_pin,
            "pwm_hz": motors.pwm_hz,
            "max_duty": min(65534, round(65535 * motors.max_duty)),  # 65535 holds the XRP beta's motors
        },
        "period_ms": robot.period_ms,
        "schedule": _schedule(robot),
        "pings": robot.pings_per_step,
        "sonar_rests": robot.steps_per_ping > (robot.steps_in_ping or 1),
        "runs_own_code": bool(robot.scripts or pilot["teacher"]["source"]),
        "dead_turns": max(1, DEAD_MS * robot.pings_per_step // (turn_ms * max(1, len(profile.sonars)))),
        "max_range_mm": profile.max_range_mm,
        "sonars": [(sonar.name, sonar.trigger or 0, sonar.echo or 0) for sonar in profile.sonars],
        "hard_irq": chip.rp2,
        "usb_register": RP2_USB_IN_REGISTER * chip.rp2,
        "watchdog_register": chip.watchdog_register,
        "button": _switch(profile.button, chip) if profile.button else None,
        "led": (led.pin, led.kind == "neopixel", led.active == "low") if led else None,
        "bumpers": [_switch(bumper, chip) for _, bumper in profile.bumpers or ()],
        "encoders": [pin for _, pin in profile.encoders or ()],
        "battery": (battery.pin, battery.min_reading) if battery else None,
        "uart": (uart.id, uart.baud, uart.tx, uart.rx) if uart else None,
        "wifi": wifi,
        "extras": extras_config(robot),
    }


def _schedule(robot: Robot) -> list[Slot]:
    """Requests are carried out just before a step, so while none comes, one look for them in a period is enough."""
    period_ms, pings = robot.period_ms, robot.pings_per_step
    if robot.steps_in_ping:  # the echo is timed by a hard interrupt, which a step does not delay
        return [(1, 1, 0, period_ms), *[(0, 1, 1, period_ms)] * (robot.steps_in_ping - 1), (1, 0, 1, 0)]
    if not pings:
        return [(0, 1, 1, period_ms)]
    rest_ms = period_ms - (pings - 1) * robot.gap_ms - robot.ping_ms
    return [*[(1, 0, 0, robot.gap_ms)] * (pings - 1), (1, 1, 0, robot.ping_ms), (1, 0, 1, rest_ms)]


def _wheel(profile: Profile, motor: Motor, dead_band: float) -> WheelConfig:
    body = profile.body
    duty_per_m_s = 65535 * (1 - dead_band) * motor.trim / body.wheel_speed_m_s
    return {
        "pins": [] if profile.motors and profile.motors.scheme == "servo" else motor.pins,  # its driver has those
        "invert": motor.invert,
        "min_duty": round(65535 * dead_band),
        "forward_duty": round(duty_per_m_s * body.top_speed_m_s / FULL),
        "turn_duty": round(duty_per_m_s * body.top_turn_rad_s * body.track_m / 2 / FULL),
    }


def _switch(switch: Switch, chip: Chip) -> SwitchConfig:
    latches = chip.latching_pads and switch.active == "high"
    return switch.pin, switch.active == "low", chip.latching_pads + 4 * switch.pin if latches else 0
