"""Each way of measuring the wheels, on the virtual robot's motors and body with no chip between."""

import itertools
from itertools import cycle
from types import SimpleNamespace

import numpy as np
import pytest

from ravqbot.board import calibrate
from ravqbot.compiler.boardconfig import board_config
from ravqbot.emulator.devices import Devices
from ravqbot.emulator.motor import Bridge
from ravqbot.errors import RavqbotError
from ravqbot.hardware import load_profile, profile_toml
from ravqbot.hardware.profile import SIDES
from ravqbot.worlds import load_world
from ravqbot_shared.records import FULL
from support.robots import robot

CHIP_METHODS = ("after", "on_fall", "on_release", "on_conversion", "drive", "set_analogue")


class Floor(Devices):
    """Stands in for the console, its link and the firmware's `power`, and is the witness too."""

    def __init__(self, chosen, seed, faults):
        self.time_s = self._until_s = self._kick_s = 0
        chip = SimpleNamespace(**dict.fromkeys(CHIP_METHODS, lambda *_: None))
        super().__init__(chip, chosen.profile, load_world("box"), seed)
        self.add_faults(faults)
        self.link, self._robot, self._duties = self, chosen, [0, 0]
        self._readings = [self.body.ping(index) for index in range(len(chosen.profile.sonars))]
        self._turns = cycle(range(len(self._readings)))

    def _bridge(self, side):
        duty = self._duties[side] if self.time_s < self._until_s else 0
        most = self.motors.max_duty
        return Bridge(np.clip(duty * (2 if self.time_s < self._kick_s else 1), -most, most), True)

    def wait(self, seconds):
        for _ in range(round(seconds / 0.01)):
            self._tick()
            self.time_s += 0.01

    def request(self, verb, *numbers):
        self.wait(0.1)
        for index in itertools.islice(self._turns, self._robot.pings_per_step):
            self._readings[index] = self.body.ping(index)
        if verb == "power":
            duties = [number / 65535 for number in numbers[:2]]
            self._kick_s = self.time_s + 0.015 * (duties != self._duties or self.time_s >= self._until_s)
            self._duties, self._until_s = duties, self.time_s + numbers[2] / 10 - 0.005
        ticks = int(self._rolled_m * 780) % 65536
        return SimpleNamespace(
            readings=[*self._readings], twitching=self.time_s < self._until_s + 0.2, left_ticks=ticks, right_ticks=0
        )

    def _travel_m(self):
        travel_m = super()._travel_m()
        self._rolled_m = getattr(self, "_rolled_m", 0) + np.abs(travel_m).sum()
        return travel_m


def measured(board, method, seed, *faults):
    chosen = robot(board)
    floor = Floor(chosen, seed, faults)
    profile = calibrate.calibrated(floor, chosen, method, floor)
    assert floor.body.collisions == 0
    return profile


@pytest.mark.parametrize("method", ["encoders", "sonar", "person"])
@pytest.mark.parametrize("board", ["pico-5", "picogo", "kitronik-arp", "pololu-3pi"])
@pytest.mark.parametrize(("seed", "side", "weakness", "band"), [(1, "left", 0.15, 0.3), (2, "right", 0.08, 0.12)])
def test_the_calibrated_wheels_match_at_top_speed(board, method, seed, side, weakness, band):
    profile = measured(board, method, seed, f"weak-{side}:{weakness}", f"dead-band:{band}")
    wheels = board_config(robot(profile))["motors"]["wheels"]
    duties = np.array([wheel["min_duty"] + FULL * wheel["forward_duty"] for wheel in wheels]) / 65535
    left, right = (duties - band) * [1 - weakness * (side == name) for name in SIDES]
    assert profile.motors.dead_bands == pytest.approx([band, band], abs=0.025) and left == pytest.approx(
        right, rel=0.02
    )


@pytest.mark.parametrize("method", ["encoders", "sonar", "person"])
def test_sound_wheels_need_no_new_profile_and_a_jammed_one_is_named(method):
    assert not calibrate.differs(measured("pico-5", method, 3), load_profile("pico-5"))
    with pytest.raises(RavqbotError, match="right wheel was not seen to turn"):
        measured("pico-5", method, 3, "jammed-right")


def test_a_written_profile_reads_back(tmp_path):
    profile = measured("xrp-beta", "encoders", 1, "weak-left:0.1")
    (tmp_path / "xrp-beta.toml").write_bytes(profile_toml(profile))
    assert load_profile(tmp_path / "xrp-beta.toml") == profile
