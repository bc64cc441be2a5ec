"""Models of the chips that the example drivers are for, on the emulated Pico's first I2C bus."""

from rp2040py.peripherals.i2c import R_TX_EMPTY


class Bus:
    """A VL53L0X and two DRV8830s, as their makers' libraries use them. All keep their state through a reset."""

    def __init__(self, devices):
        self.devices, self.absent, self.is_ranging, self._ready_s = devices, set(), False, 0
        self._i2c = i2c = devices.chip._mcu.i2c[0]
        i2c.on_start = lambda repeated: i2c.complete_start()
        i2c.on_stop = i2c.complete_stop
        i2c.on_connect, i2c.on_write_byte, i2c.on_read_byte = self._connect, self._write, self._read

    def _connect(self, address, mode):
        self._address = address
        if not mode:
            self._register = None
        answers = address in {0x29, 0x60, 0x65} - self.absent
        if not answers:  # an abort empties the real controller's queue, and rp2040py does not say so
            self._i2c._set_interrupts(R_TX_EMPTY)
        self._i2c.complete_connect(answers)

    def _write(self, byte):
        if self._register is None:
            self._register = byte
        elif self._address != 0x29:
            assert byte >> 2 >= 6  # lower levels are reserved
            self.devices.own_motors[self._address == 0x65] = (byte >> 2) / 63 * {1: 1, 2: -1}.get(byte & 3, 0)
        elif self._register == 0x00:
            self.is_ranging = byte == 2
        elif self._register == 0x0B:
            self._ready_s = self.devices.chip.time_s + 0.033
        self._i2c.complete_write(True)

    def _read(self, acknowledge):
        if self._register == 0x1E:
            self._range_mm = min(8190, self.devices.body.ping(0))
        is_ready = self.is_ranging and self.devices.chip.time_s >= self._ready_s
        byte = 4 * is_ready if self._register == 0x13 else self._range_mm.to_bytes(2, "big")[self._register - 0x1E]
        self._register += 1
        self._i2c.complete_read(byte)
