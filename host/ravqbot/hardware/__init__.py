"""What a robot is made of: its chip, its pins and its profile."""

from pathlib import Path

import ravqbot_boards
import tomli_w

from ravqbot import tomlfile, upgrade
from ravqbot.hardware.chips import ARCHITECTURES, CHIPS, Chip, chip_of
from ravqbot.hardware.pins import check_pins
from ravqbot.hardware.profile import MAX_SONARS, Motor, Mount, Profile, Sensors, Sonar, Switch
from ravqbot_shared.formats import VERSION

PROFILES = Path(ravqbot_boards.__file__).parent


def profile_path(name: str | Path) -> Path:
    return tomlfile.locate("board", name, PROFILES)


def load_profile(name: str | Path) -> Profile:
    """A built-in profile by name, or the user's own TOML file."""
    path = profile_path(name)
    profile = tomlfile.check(Profile, {"name": path.stem} | upgrade.marked(tomlfile.read(path), path), path)
    check_pins(profile)
    return profile


def profile_toml(profile: Profile) -> bytes:
    """A file that `load_profile` reads back, under the file's own name."""
    return tomli_w.dumps({"format": VERSION} | profile.model_dump(exclude={"name"}, exclude_none=True)).encode()
