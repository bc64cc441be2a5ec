"""The virtual robot as a serial port."""

import random
import time

from ravqbot.board import Connection
from ravqbot.board.connection import TIMEOUT_S
from ravqbot.emulator.devices import Devices
from ravqbot.sim.tracker import Tracker

_POLL_S = 0.3
_BOOT_S = 5


class VirtualPort(Connection):
    """It is also as much of `serial.Serial` as we and mpremote use. Waiting on it makes the robot's time pass."""

    emulated = True
    patience_s = 60
    poll_s = 5  # answering costs an emulated chip as much as several steps

    def __init__(self, name: str, robot: Devices, is_new: bool) -> None:
        super().__init__(name, "loop://")
        self.transport.serial = self.serial = self
        self.profile, self.witness = robot.profile, robot
        self.is_new = is_new  # its flash held nothing but MicroPython when it was switched on
        self.robot = robot
        self.chance = random.Random(0)  # even the digits of a request move the chip's timing
        self.rts = self.dtr = True
        self._wall_offset_s: float | None = None
        self._chip, self.output = robot.chip, robot.chip.output
        self.await_usb()

    def await_usb(self) -> None:
        """Wait, as a host would, until the chip's port appears."""
        end_s = self._chip.time_s + _BOOT_S
        while not self._chip.connected and self._chip.time_s < end_s:
            self._chip.run(0.02)
        self._chip.run(0.02)

    def restart(self, flash: bytes | None = None) -> None:
        """Switch the robot off, put it back at its start, and switch it on, perhaps with other `flash`."""
        if flash:
            former, self._chip.flash = self._chip.flash, flash
            self._chip.on_flash_operation(0, former)
        self._chip.power_cycle()
        self.output.clear()
        self.robot.put_back()
        self.await_usb()

    def keep_to_wall_clock(self) -> None:
        self._wall_offset_s = time.monotonic() - self._chip.time_s

    @property
    def time_s(self) -> float:
        return self._chip.time_s

    def track(self, teach_steps: int) -> Tracker:
        return Tracker(self.robot.body, self.robot.track, teach_steps)

    def wait(self, seconds: float, until_output: bool = False) -> None:
        self._chip.run(seconds, until_output)
        if self._wall_offset_s is not None:
            ahead_s = self._chip.time_s + self._wall_offset_s - time.monotonic()
            if ahead_s > 0:
                time.sleep(ahead_s)
            else:
                self.keep_to_wall_clock()  # no racing to catch up

    def read_byte(self, within_s: float) -> bytes:
        if not self.output:
            self.wait(within_s, until_output=True)
        return self.read() if self.output else b""

    def write(self, data: bytes) -> int:
        self._chip.write(data)
        return len(data)

    def inWaiting(self) -> int:
        self.wait(_POLL_S, until_output=True)
        return len(self.output)

    def read(self, size: int = 1) -> bytes:
        data, output = bytearray(), self.output
        while len(data) < size:
            if not output:
                self.wait(TIMEOUT_S, until_output=True)
                if not output:
                    break
            piece = output[: size - len(data)]
            del output[: len(piece)]
            data += piece
        return bytes(data)
