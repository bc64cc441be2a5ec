"""The optional parts with which a robot feels its own state: bumpers, wheel encoders and a battery pin."""

from collections.abc import Iterator

from machine import ADC, Pin

from ravqbot_shared.config import BoardConfig
from ravqbot_shared.records import BUMP_LEFT, BUMP_RIGHT, STALLED, UNPOWERED

from .motors import Wheel
from .switch import Switch

_STALL_MS = 500
_SURE_EFFORT = 4600  # 0.07. With less, a wheel whose dead band was underestimated may stand still


class _Encoder:
    def __init__(self, number: int, wheel: Wheel) -> None:
        self.wheel = wheel
        self.ticks = self.still_steps = 0
        self.pin = Pin(number, Pin.IN, Pin.PULL_UP)
        self.pin.irq(self._on_tick, Pin.IRQ_RISING)

    def _on_tick(self, pin: Pin) -> None:
        self.ticks = self.ticks + 1 & 0xFFFF
        self.still_steps = 0


class Senses:
    def __init__(self, config: BoardConfig, wheels: list[Wheel]) -> None:
        switches = map(Switch, config["bumpers"])
        self._bumpers = [
            (each.pin, each.low, each.pad, each, flag) for each, flag in zip(switches, (BUMP_LEFT, BUMP_RIGHT))
        ]
        pin, min_reading = config["battery"] or (None, 0)
        # An ESP32's default range is 1 V up to MicroPython 1.25, and 3 V after it.
        options = {"atten": ADC.ATTN_11DB} if hasattr(ADC, "ATTN_11DB") else {}
        battery = None if pin is None else ADC(Pin(pin), **options)
        self.encoders = [_Encoder(number, wheel) for number, wheel in zip(config["encoders"], wheels)]
        self._limits = battery, min_reading, _STALL_MS // config["period_ms"]
        self.begin()

    def begin(self) -> None:
        """For a new run, and after an exception, which may have ended the generator."""
        for encoder in self.encoders:
            encoder.still_steps = 0
        # Call it once a step. Resuming a generator is quicker than making a frame and filling it.
        self.flags = self._watch(*self._limits).__next__

    def _watch(self, battery: ADC | None, min_reading: int, stall_steps: int) -> Iterator[int]:
        bumpers, encoders = self._bumpers, self.encoders
        while True:
            flags = 0
            for pin, low, pad, bumper, flag in bumpers:
                if (pin() != low or pad) and bumper.pressed():  # most are open, and that is quick to see
                    flags |= flag
            if battery and battery.read_u16() < min_reading:
                flags |= UNPOWERED
            for encoder in encoders:
                if encoder.still_steps >= stall_steps:  # only a tick clears a stall
                    flags |= STALLED
                elif abs(encoder.wheel.effort) >= _SURE_EFFORT:
                    encoder.still_steps += 1
            yield flags

    def close(self) -> None:
        for encoder in self.encoders:
            encoder.pin.irq(None)
