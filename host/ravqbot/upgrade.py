"""The only place that knows what earlier releases stored. Each reader passes what it finds through here.

A file holds every setting that existed when it was written. One that it lacks came later, and gets the value
that gives the behaviour of before. docs/architecture.md says how to add one.
"""

import json
from importlib.metadata import version
from typing import Any

from ravqbot.errors import RavqbotError
from ravqbot_shared.formats import VERSION

FORMER_SETTINGS: dict[str, Any] = {
    "behaviour.count_person": False,
    "inputs.sensors": "ranges",
    "inputs.clean": False,
    "inputs.horizon_m": 100,
    "governor.person_copies": 1,
    "governor.person_patience": 10**9,
    "governor.keep_rare": False,
    "governor.shares": "equal",
    "network.quick_start": False,
    "network.loss": "squared",
    "network.exact_stops": False,
    "person.delay_s": 0.3,
    "person.sloppiness": 1,
}
FIRST_WHOLE_STEPS = 2  # before this version, a log did not have all that its guard and recovery went by
FIRST_PACKED = 2  # before this version, a record was its readings and then these, with all 24 bits of the digest
PLAIN_FIELDS = [
    *((f"{source}_{part}", "u1") for source in ("teacher", "network", "motor") for part in ("forward", "turn")),
    *(("flags", "<u2"), ("situation", "u1"), ("category", "u1"), ("interval_ms", "<u2")),
    *(("digest_low", "<u2"), ("digest_high", "u1"), ("busy_100us", "u1")),
]
PLAIN_FIELD_WORDS = 8
UNMARKED = 1  # the version of a profile, flash image or board that states none
THIS_RELEASE = f"{VERSION} {version('ravqbot')}"  # as a board states it
_UNMARKED_RELEASE = f"{UNMARKED} 0.1.0"


def refuse_newer(found: object, source: object) -> None:
    if not isinstance(found, int) or found < 1:
        raise RavqbotError(f"{source} has the format version {found!r:.20}, which no release wrote. Use another copy.")
    if found > VERSION:
        raise RavqbotError(
            f"{source} is from a newer release: it has format version {found}, and this release reads up to "
            f"{VERSION}. Upgrade ravqbot."
        )


def info(stored: bytes) -> dict[str, Any]:
    """The description in a model, a log or a board."""
    values = json.loads(stored)
    for name, former in FORMER_SETTINGS.items():
        section, key = name.split(".")
        values["settings"].setdefault(section, {}).setdefault(key, former)
    dumped_profile(values.get("profile"))
    return values


def dumped_profile(values: dict[str, Any] | None) -> dict[str, Any] | None:
    """A profile as a model, board or flash image holds it, with every default written out."""
    motors = (values or {}).get("motors")
    # Version 1 had no trim, and its default frequency does not turn a wheel through an L298N.
    if motors and "trim" not in motors["left"] and (motors["scheme"], motors["pwm_hz"]) == ("two-dir-pwm", 20000):
        del motors["pwm_hz"]
    return values


def marked(values: dict[str, Any], source: object) -> dict[str, Any]:
    """A profile, or the surroundings in a flash image, less its key `format`."""
    refuse_newer(values.pop("format", UNMARKED), source)
    return values


def refuse_newer_board(stated: str, port: str) -> None:
    if (found := stated.partition(" ")[0]).isdecimal():
        refuse_newer(int(found), f"The firmware on {port}")


def require_this_release(stated: str | None, port: str) -> None:
    """Only `pull` and `flash` work on the firmware of an earlier release."""
    if stated != THIS_RELEASE:
        refuse_newer_board(stated or "", port)
        found, _, release = (stated or _UNMARKED_RELEASE).partition(" ")
        raise RavqbotError(
            f"The board on {port} has the firmware of ravqbot {release} (version {found}), and this is "
            f"{version('ravqbot')} (version {VERSION}). Run `ravqbot flash`, which keeps its model, logs and settings."
        )
