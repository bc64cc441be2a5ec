"""The virtual robot as a serial port."""

import time

from serial import SerialException

from ravqbot.emulator.robot import VirtualRobot

_POLL_S = 0.3
_BOOT_S = 5


class VirtualPort:
    """As much of `serial.Serial` as we and mpremote use. Waiting on it is what makes the robot's time pass."""

    def __init__(self, robot: VirtualRobot, is_new: bool = True) -> None:
        self.is_new = is_new  # its flash held nothing but MicroPython when it was switched on
        self.robot = robot
        self.timeout = 10.0  # in the robot's seconds
        self.rts = self.dtr = True
        self.bytes_until_unplugged: int | None = None  # a fault for tests: the cable is pulled
        self._wall_offset_s: float | None = None
        self._chip = robot.chip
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
            self._chip.flash = flash
        self._chip.power_cycle()
        self._chip.output.clear()
        self.robot.put_back()
        self.await_usb()

    def keep_to_wall_clock(self) -> None:
        self._wall_offset_s = time.monotonic() - self._chip.time_s

    def run(self, seconds: float, until_output: bool = False) -> None:
        self._chip.run(seconds, until_output)
        if self._wall_offset_s is not None:
            ahead_s = self._chip.time_s + self._wall_offset_s - time.monotonic()
            if ahead_s > 0:
                time.sleep(ahead_s)
            else:
                self.keep_to_wall_clock()  # no racing to catch up

    def write(self, data: bytes) -> int:
        self._chip.write(data)
        return len(data)

    def inWaiting(self) -> int:
        self.run(_POLL_S, until_output=True)
        return len(self._chip.output)

    def read(self, size: int = 1) -> bytes:
        data, output = bytearray(), self._chip.output
        while len(data) < size:
            if not output:
                self.run(self.timeout, until_output=True)
                if not output:
                    break
            piece = output[: size - len(data)]
            del output[: len(piece)]
            data += piece
        if self.bytes_until_unplugged is not None:
            self.bytes_until_unplugged -= len(data)
            if self.bytes_until_unplugged < 0:
                raise SerialException("device disconnected")
        return bytes(data)

    def close(self) -> None:
        pass
