"""Two motors, each behind a DRV8830 on one I2C bus."""

from machine import I2C, Pin

CONTROL = 0x00
FORWARD, BACKWARD, BRAKE = 1, 2, 3
LEAST_LEVEL, TOP_LEVEL = 6, 63  # of its output, in steps of 80 mV


class Motors:
    def __init__(self, options: dict) -> None:
        self.bus = I2C(options["bus"], sda=Pin(options["sda"]), scl=Pin(options["scl"]))
        self.addresses = options["addresses"]

    def drive(self, left: int, right: int) -> None:
        try:
            self.set(self.addresses[0], left)
        finally:  # if one chip has failed, the other must still be able to stop
            self.set(self.addresses[1], right)

    def set(self, address: int, duty: int) -> None:
        level = max(LEAST_LEVEL, round(abs(duty) * TOP_LEVEL / 65535))
        direction = FORWARD if duty > 0 else BACKWARD if duty < 0 else BRAKE
        self.bus.writeto_mem(address, CONTROL, bytes([level << 2 | direction]))
