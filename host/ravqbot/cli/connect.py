"""From the options of a command to an open link."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from ravqbot.board.link import Link, is_virtual, open_link
from ravqbot.cli import options
from ravqbot.errors import RavqbotError, UsageError
from ravqbot.profile import load_profile
from ravqbot.worlds import load_world

_FLASH_OPTIONS = {
    "board": "--board",
    "teacher": "--teacher",
    "preset": "--preset",
    "config": "--config",
    "assignments": "--set",
}
_UNSET = dict.fromkeys([*_FLASH_OPTIONS, "seed", "world", "image"]) | {"assignments": (), "faults": ()}


@contextmanager
def connect(choices: dict[str, Any], flashed: bool = False, existing: bool = False) -> Iterator[Link]:
    """With `flashed`, a new virtual robot is given the firmware, as the options describe it.

    With `existing`, a virtual robot's file must be there already.
    """
    choices = _UNSET | choices
    virtual = is_virtual(choices["port"])
    if not virtual and (choices["world"] or choices["image"] or choices["faults"]):
        raise UsageError("--world, --image and --fault are for a virtual robot. Leave them out, or use --port emu.")
    file = choices["port"].partition(":")[2] if virtual else ""
    if existing and file and not Path(file).expanduser().exists():
        raise RavqbotError(f"There is no virtual robot {file}. Check the name, or make it with `ravqbot flash`.")
    robot = options.make_robot(choices) if flashed else None
    profile = load_profile(choices["board"]) if choices["board"] else None
    world = load_world(choices["world"]) if choices["world"] else None
    with open_link(choices["port"], profile, world, options.chosen_seed(choices["seed"]), choices["image"]) as link:
        if link.virtual:
            link.virtual.robot.add_faults(choices["faults"])
        given = [option for name, option in _FLASH_OPTIONS.items() if choices[name]]
        if robot and link.virtual and (link.virtual.is_new or given):
            from ravqbot.emulator.prepared import install

            install(link, replace(robot, profile=link.virtual.robot.profile))
        elif robot and given:
            raise UsageError(f"A board takes {', '.join(given)} when it is flashed. Give that to `ravqbot flash`.")
        yield link
