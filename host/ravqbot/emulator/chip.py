"""An emulated RP2040 with a USB host attached. No other part of the product uses rp2040py."""

import operator
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from rp2040py.device.bootrom import BOOTROM_B1
from rp2040py.device.load_flash import load_uf2
from rp2040py.execute_batch import execute_batch
from rp2040py.gpio_pin import GPIOPinState
from rp2040py.simulator import Simulator
from rp2040py.usb.cdc import USBCDC
from rp2040py.utils.logging import ConsoleLogger, LogLevel

from ravqbot.board.install import UF2_MAGIC
from ravqbot.errors import RavqbotError

FLASH_BYTES = 2 << 20
SECTOR_BYTES = 4096
_FUNCTION_PWM = 4
_PAGE_PROGRAM, _SECTOR_ERASE, _BLOCK_ERASE = 0x02, 0x20, 0xD8
_INSTRUCTIONS_PER_CLOCK_TICK = 16  # faster, and a timer read is then at most a quarter microsecond old

# rp2040py ends a batch of instructions after 5 ms on the host's clock, which would move the chip's timing by a tick.
sys.modules[execute_batch.__module__].time = SimpleNamespace(monotonic=float)  # type: ignore[attr-defined]


class Rp2040:
    """Time passes only inside `run`, so a whole session repeats exactly."""

    def __init__(self, image: Path, flash: bytes | None = None) -> None:
        """`flash` brings a filesystem; the MicroPython in it is always replaced by `image`."""
        self.image = image
        self._simulator = Simulator()
        self._mcu: Any = self._simulator.rp2040
        self._mcu.load_bootrom(BOOTROM_B1)
        self._mcu.logger = ConsoleLogger(LogLevel.ERROR)
        if flash:
            self.flash = flash
        with image.open("rb") as stream:
            if stream.read(len(UF2_MAGIC)) != UF2_MAGIC:
                raise RavqbotError(f"{image} is not a UF2 file. Give --image a MicroPython build for RPI_PICO.")
        load_uf2(image, self._mcu)

        self.output = bytearray()  # what the chip has sent over USB
        self.connected = False
        self.resets = 0
        self.erase_s, self.page_s = 0.045, 0.0007  # how long an erase and a page write freeze the chip
        # Called after each erase and page write, with the sector's address and what it held.
        self.on_flash_operation: Callable[[int, bytes], None] = lambda sector, before: None
        self._watchdog_fired = False
        self._stop_on_output = False
        self._deadline = self._mcu.clock.create_alarm(self._simulator.stop)

        self._speed_up()
        self._attach_usb_host()
        self._attach_flash()
        uart: Any
        for uart in self._mcu.uart:
            # rp2040py raises the transmit interrupt again as soon as it is cleared, which would hang the chip.
            uart.check_interrupts = partial(self._check_uart_interrupts, uart)
        self._mcu.watchdog.on_watchdog_trigger = self._on_watchdog
        self._mcu.leave_reset()

    @property
    def time_s(self) -> float:
        return float(self._mcu.clock.nanos) / 1e9

    @property
    def busy_s(self) -> float:
        """The time for which it has been executing, and not asleep."""
        return float(self._mcu.core.cycles) / 125e6

    @property
    def flash(self) -> bytes:
        return self.read_flash(0, FLASH_BYTES)

    @flash.setter
    def flash(self, contents: bytes) -> None:
        self._mcu.flash[: len(contents)] = contents

    def read_flash(self, address: int, size: int) -> bytes:
        return bytes(self._mcu.flash[address : address + size])

    def run(self, seconds: float, until_output: bool = False) -> None:
        end_s = self.time_s + seconds
        self._stop_on_output = until_output
        while self.time_s < end_s - 1e-7 and not (until_output and self.output):
            self._deadline.schedule((end_s - self.time_s) * 1e9)
            self._simulator.stopped = False
            while not self._simulator.stopped:
                # A batch would check both PIO blocks after every instruction, so it is shown only running ones.
                self._mcu.pio = [block for block in self._pio if not block.stopped]
                self._restore_pio.schedule(0)
                execute_batch(self._simulator, _INSTRUCTIONS_PER_CLOCK_TICK)
                self._mcu.pio = self._pio
            if self._watchdog_fired:
                self._watchdog_fired = False
                self._reset(from_watchdog=True)

    def after(self, seconds: float, action: Callable[[], object]) -> None:
        self._mcu.clock.create_alarm(action).schedule(seconds * 1e9)

    def power_cycle(self) -> None:
        self._mcu.watchdog.reset()
        self._reset(from_watchdog=False)

    def _speed_up(self) -> None:
        mcu = self._mcu
        for channel in mcu.pwm.channels:
            # Each PWM edge would be a Python callback. `duty` reads the registers instead.
            channel.alarm_a.enable = channel.alarm_b.enable = channel.alarm_bottom.enable = False
        # Every memory access looks its method up, in case it was overridden. Have one ready bound.
        for name in ("read_uint8", "read_uint32", "write_uint8", "write_uint16", "write_uint32"):
            setattr(mcu, name, getattr(mcu, name))
        # Instruction fetches are quicker still with the bare function, at the price of 16-bit DMA.
        mcu.read_uint16 = type(mcu).read_uint16
        mcu.core.bl_taken = operator.is_  # a hook on every call, and the cheapest function to give it
        self._pio = mcu.pio
        self._restore_pio = mcu.clock.create_alarm(lambda: setattr(mcu, "pio", self._pio))

    # Pins

    def duty(self, pin: int) -> float:
        """The share of the time for which a pin is high."""
        gpio = self._mcu.gpio[pin]
        if gpio.function_select != _FUNCTION_PWM:
            return float(gpio.value == GPIOPinState.HIGH)
        channel = self._mcu.pwm.channels[pin // 2 % 8]
        duty = min(1.0, (channel.cc >> 16 * (pin % 2) & 0xFFFF) / (channel.top + 1))
        # A disabled slice freezes at whatever level it had. Assume the worst.
        return float(duty if channel.csr & 1 else duty > 0)

    def frequency_hz(self, pin: int) -> float:
        """Of the PWM slice that a pin belongs to."""
        channel = self._mcu.pwm.channels[pin // 2 % 8]
        return float(self._mcu.pwm.clock_freq * 16 / (channel.div or 4096) / (channel.top + 1))

    def drive(self, pin: int, high: bool) -> None:
        self._mcu.gpio[pin].set_input_value(high)

    def on_fall(self, pin: int, action: Callable[[], None]) -> None:
        def changed(state: GPIOPinState, former: GPIOPinState) -> None:
            if state == GPIOPinState.LOW and former == GPIOPinState.HIGH:
                action()

        self._mcu.gpio[pin].add_listener(changed)

    def on_release(self, pin: int, action: Callable[[], None]) -> None:
        """When a pin that was driven high becomes an input."""

        def changed(state: GPIOPinState, former: GPIOPinState) -> None:
            if former == GPIOPinState.HIGH and state not in (GPIOPinState.LOW, GPIOPinState.HIGH):
                action()

        self._mcu.gpio[pin].add_listener(changed)

    def on_conversion(self, pin: int, reading_u16: Callable[[], float]) -> None:
        """Have the ADC ask for a pin's level whenever it reads it."""
        adc, convert = self._mcu.adc, self._mcu.adc.on_adc_read

        def refresh(channel: int) -> None:
            if channel == pin - 26:
                self.set_analogue(pin, min(65535, round(reading_u16())))
            convert(channel)

        adc.on_adc_read = refresh

    def set_analogue(self, pin: int, reading_u16: int) -> None:
        self._mcu.adc.channel_values[pin - 26] = reading_u16 >> 4

    def _check_uart_interrupts(self, uart: Any) -> None:
        self._mcu.set_interrupt(uart.irq, bool(uart._interrupt_status & uart._interrupt_mask))

    # USB

    def write(self, data: bytes) -> None:
        self._input += data
        self._offer_input()

    def receive(self, data: bytes | bytearray) -> None:
        self.output += data
        if self._stop_on_output:
            self._simulator.stop()

    def _attach_usb_host(self) -> None:
        usb = self._mcu.usb_ctrl
        self._cdc: Any = USBCDC(usb)
        self._cdc.on_serial_data = self.receive
        self._cdc.on_device_connected = lambda: setattr(self, "connected", True)
        self._input = bytearray()
        self._room = 0  # in the packet that the chip is waiting for
        read_control = usb.on_endpoint_read

        def on_read(endpoint: int, size: int) -> None:
            # rp2040py would answer with an empty packet every 10 us, and the chip would never sleep.
            if endpoint == self._cdc._out_endpoint:
                self._room = size
                self._offer_input()
            else:
                read_control(endpoint, size)

        usb.on_endpoint_read = on_read

    def _offer_input(self) -> None:
        if self._room and self._input:
            packet, self._input = self._input[: self._room], self._input[self._room :]
            self._room = 0
            self._mcu.usb_ctrl.endpoint_read_done(self._cdc._out_endpoint, packet)

    # Flash and resets

    def _attach_flash(self) -> None:
        ssi = self._mcu.ssi
        apply = ssi._apply_command

        def apply_slowly() -> None:
            opcode = ssi._tx_buffer[0] if ssi._tx_buffer else None
            if opcode not in (_PAGE_PROGRAM, _SECTOR_ERASE, _BLOCK_ERASE):
                apply()
                return
            sector = ssi._address_from_buffer() // SECTOR_BYTES * SECTOR_BYTES
            before = self.read_flash(sector, SECTOR_BYTES * (16 if opcode == _BLOCK_ERASE else 1))
            apply()
            self.on_flash_operation(sector, before)
            # The chip waits with its interrupts off, while PWM, the watchdog and the world carry on.
            self._mcu.clock.tick(1e9 * (self.page_s if opcode == _PAGE_PROGRAM else self.erase_s))

        ssi._apply_command = apply_slowly

    def _on_watchdog(self) -> None:
        # Reset between instructions, not in the middle of one.
        self._watchdog_fired = True
        self._simulator.stop()

    def _reset(self, from_watchdog: bool) -> None:
        self._mcu.watchdog.write_uint32(0, 0)  # a reset disables it, which rp2040py leaves out
        self.resets += 1
        self.connected = False
        self._input.clear()
        self._room = 0
        self._mcu.enter_reset(from_watchdog=from_watchdog)
        self._mcu.leave_reset()
