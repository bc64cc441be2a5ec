"""One VL53L0X time-of-flight sensor, as it powers up: 1.2 m of range, and a reading every 33 ms."""

from machine import I2C, Pin

ADDRESS = 0x29
START, CLEAR, STATUS, MILLIMETRES = 0x00, 0x0B, 0x13, 0x1E
CONTINUOUS = b"\x02"
NOTHING_SEEN_MM = 8000


class Sensors:
    def __init__(self, options: dict) -> None:
        self.bus = I2C(options["bus"], sda=Pin(options["sda"]), scl=Pin(options["scl"]))
        self.bus.writeto_mem(ADDRESS, START, CONTINUOUS)

    def read(self, values: list) -> None:
        if self.bus.readfrom_mem(ADDRESS, STATUS, 1)[0] & 7:
            range_mm = int.from_bytes(self.bus.readfrom_mem(ADDRESS, MILLIMETRES, 2), "big")
            self.bus.writeto_mem(ADDRESS, CLEAR, b"\x01")
            values[0] = range_mm if range_mm < NOTHING_SEEN_MM else None
