"""How far a simulated body falls short of its profile. The figures are plausible, and not fitted to recordings."""

from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from ravqbot import tomlfile
from ravqbot.errors import unknown
from ravqbot.hardware import Profile
from ravqbot.hardware.profile import SIDES
from ravqbot.tomlfile import Section

Share = Annotated[float, Field(ge=0, le=1)]


class Conditions(Section):
    gain_spread: float = Field(0.06, ge=0, le=0.5)
    dead_band_spread: float = Field(0.02, ge=0, le=0.2)
    # Where these four are not given, they are drawn from the seed.
    left_gain: float | None = Field(None, ge=0, le=5)
    right_gain: float | None = Field(None, ge=0, le=5)
    left_extra_dead_band: float | None = Field(None, ge=-1, le=1)
    right_extra_dead_band: float | None = Field(None, ge=-1, le=1)
    lag_s: float = Field(0.15, ge=0, le=5)
    battery_drop: Share = 0.1
    max_incidence_deg: float = Field(40, gt=0, le=90)
    dropout: Share = 0.02
    false_near: Share = 0.01
    cross_talk: Share = 0
    line_noise: Share = 0.04

    def drawn(self, profile: Profile, seed: int) -> Self:
        """With both wheels decided. The profile is taken at its word: a wheel that it trims is the stronger."""
        draws, motors, values = np.random.default_rng([seed, 1]).uniform(-1, 1, (2, 2)).tolist(), profile.motors, {}
        for index, (side, (gain, band)) in enumerate(zip(SIDES, draws, strict=True)):
            trim, extra = (motors.wheels[index].trim, motors.dead_bands[index] - motors.dead_band) if motors else (1, 0)
            values[f"{side}_gain"] = (1 + self.gain_spread * gain) / trim
            values[f"{side}_extra_dead_band"] = extra + self.dead_band_spread * band
        return self.model_copy(update=values | self.model_dump(exclude_none=True))

    def wheels(self, profile: Profile, seed: int) -> list[tuple[float, float]]:
        """Each wheel's real gain and dead band."""
        drawn, band = dict(self.drawn(profile, seed)), profile.motors.dead_band if profile.motors else 0
        return [(drawn[f"{side}_gain"], min(0.99, max(0, band + drawn[f"{side}_extra_dead_band"]))) for side in SIDES]


TYPICAL = Conditions()
IDEAL = Conditions(
    gain_spread=0,
    dead_band_spread=0,
    lag_s=0,
    battery_drop=0,
    max_incidence_deg=90,
    dropout=0,
    false_near=0,
    line_noise=0,
)
BUILT_IN = {"typical": TYPICAL, "ideal": IDEAL}


def load_conditions(name: str | Path | None) -> Conditions:
    """By name, or from a TOML file. What a file leaves out is typical, or as in the conditions that it `extends`."""
    if built_in := BUILT_IN.get(str(name or "typical").lower()):
        return built_in
    if not (path := Path(str(name))).is_file():
        raise unknown("conditions", str(name), BUILT_IN, "; or give the path of a file")
    values = tomlfile.read(path)
    if (base := str(values.pop("extends", "typical")).lower()) not in BUILT_IN:
        raise unknown("conditions", base, BUILT_IN)
    return tomlfile.check(Conditions, dict(BUILT_IN[base]) | values, path)
