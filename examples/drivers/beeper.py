"""A hook: sound an active buzzer while the robot drives with something near ahead."""

from machine import Pin

buzzer = Pin(22, Pin.OUT, value=0)


def step(mode: str, readings: dict, command: tuple) -> None:
    buzzer.value(mode == "drive" and readings["front"] < 0.3)
