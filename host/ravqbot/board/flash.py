"""Put the firmware, a profile and settings on a board."""

import json
import re
from binascii import crc32
from collections.abc import Callable
from dataclasses import dataclass, replace

from pydantic import ValidationError

from ravqbot.board import bundle
from ravqbot.board.console import Console, Status
from ravqbot.board.repl import SIGNATURE, Repl
from ravqbot.errors import RavqbotError, UsageError
from ravqbot.model import Info, Model
from ravqbot.profile import Profile
from ravqbot.progress import progress
from ravqbot.robot import Config, Robot
from ravqbot_shared.formats import FOLDER, MODEL_FILE

MIN_MICROPYTHON = (1, 23)
ROBOT_FILE = f"{FOLDER}/robot.json"
MPY_FORMAT = (6, 3)
ARCHITECTURES = {4: "armv6m", 5: "armv7m", 6: "armv7em", 7: "armv7emsp", 8: "armv7emdp", 10: "xtensawin", 11: "rv32imc"}


@dataclass(frozen=True)
class Target:
    machine: str
    micropython: str
    architecture: str
    chip: str  # a prefix of the profile's name for it

    def __str__(self) -> str:
        return f"{self.machine}, MicroPython {self.micropython}"


@dataclass(frozen=True)
class Flashed:
    target: Target
    teacher: str
    copied: int
    unchanged: int
    status: Status
    notes: list[str]


def identify(repl: Repl) -> Target:
    version, machine, mpy = repl.call("describe")
    micropython = ".".join(map(str, version))
    if tuple(version) < MIN_MICROPYTHON or (mpy & 0xFF, mpy >> 8 & 3) != MPY_FORMAT:
        raise RavqbotError(
            f"The board has MicroPython {micropython}, which cannot load our compiled code. Install a release from "
            "1.23 to 1.29 with `ravqbot flash --micropython FILE`."
        )
    if mpy >> 10 & 15 not in ARCHITECTURES:
        raise RavqbotError(f"This MicroPython ({machine}) cannot run viper code. Use an RP2040, RP2350 or ESP32 board.")
    # The name ends in the chip's, such as "with RP2350-RISCV", "with ESP32-UNICORE" or "with ESP32-S3".
    chip = re.sub(r"-(?=[sc]\d)|-.*", "", machine.rpartition(" ")[2].lower())
    return Target(machine, micropython, ARCHITECTURES[mpy >> 10 & 15], chip)


def installed_info(repl: Repl) -> Info | None:
    """The profile and settings with which a board was last flashed."""
    path = f"{FOLDER}/info.json"
    try:
        return Info.model_validate_json(repl.read(path)) if repl.checksum(path) is not None else None
    except ValidationError:
        return None


def as_installed(repl: Repl, robot: Robot, profile: Profile | None) -> Robot:
    """`robot` with the board's profile, or else `profile`; and with the board's teacher, if it names none."""
    info = installed_info(repl)
    profile = (info and info.profile) or profile
    if profile is None:
        raise UsageError("Say which robot this is with --board; `ravqbot boards` lists them.")
    if robot.teacher or not info or repl.checksum(ROBOT_FILE) is None:
        return replace(robot, profile=profile)
    source = json.loads(repl.read(ROBOT_FILE))["pilot"]["teacher"].get("source", "")
    return replace(robot, profile=profile, teacher=info.teacher, teacher_source=source)


def flash(repl: Repl, robot: Robot, may_replace: Callable[[str], bool] = lambda name: False) -> Flashed:
    """Copy what has changed, and see the firmware pass its self-test. Logs and models are never removed.

    `may_replace` is asked about a main.py or boot.py that is not ours.
    """
    return _install(repl, robot.info, robot.board_config(), may_replace, None)


def push(repl: Repl, model: Model, source: object) -> Flashed:
    """Make `model` the board's, with the kernels that it needs. The board's teacher and guard stay as they are."""
    info = installed_info(repl)
    if info is None or info.profile is None:
        raise RavqbotError(f"The board on {repl.link.name} has no ravqbot firmware. Run `ravqbot flash` first.")
    model = Robot(info.profile, info.settings, info.teacher, info.seed).adopt(model, source)
    return _install(repl, model.info, json.loads(repl.read(ROBOT_FILE)), lambda name: False, model)


def _install(
    repl: Repl, info: Info, config: Config, may_replace: Callable[[str], bool], model: Model | None
) -> Flashed:
    target, chip = identify(repl), config["hardware"]["chip"]
    if chip not in (target.chip, target.chip + "a", target.chip + "b"):
        raise RavqbotError(
            f"The profile is for an {chip}, but the board is a {target.machine}. Choose another with --board; "
            "`ravqbot boards` lists them."
        )
    files = bundle.firmware_files(info, config, target.architecture)
    on_board = repl.call("checksums", list(files))
    changed = [path for path, checksum in zip(files, on_board, strict=True) if checksum != crc32(files[path])]
    present = {path for path, checksum in zip(files, on_board, strict=True) if checksum is not None}
    notes = _set_foreign_files_aside(repl, present, may_replace)
    stale = [path for path in repl.sizes(f"/lib/{bundle.KERNEL_PACKAGE}") if path not in files]

    if changed or stale:
        # Without main.py, a half-flashed board does nothing. So that goes first, and comes back last.
        repl.remove((["/main.py"] if "/main.py" in present else []) + stale)
        order = sorted({*changed, "/main.py"}, key=lambda path: (path == "/main.py", path != "/boot.py", path))
        with progress("Flashing", sum(len(files[path]) for path in order)) as advance:
            for path in order:
                repl.upload(path, files[path], advance)
    if model:
        notes += _replace_model(repl, model)
    repl.restart()
    status = Console(repl.link).attach()
    if status.message.startswith("the self-test failed"):
        raise RavqbotError(f"The firmware was copied, but {status.message}.")
    return Flashed(target, info.teacher, len(changed), len(files) - len(changed), status, notes)


def _set_foreign_files_aside(repl: Repl, present: set[str], may_replace: Callable[[str], bool]) -> list[str]:
    foreign = {}
    for path in sorted(present & {"/boot.py", "/main.py"}):
        source = repl.read(path)
        # A stock ESP32 comes with a boot.py that is all comments.
        code = [line for line in source.splitlines() if line.strip() and not line.lstrip().startswith(b"#")]
        if code and not source.startswith(SIGNATURE):
            if not may_replace(path[1:]):
                raise RavqbotError(
                    f"The board has a {path[1:]} of its own, and nothing was changed. Add --yes to replace it; "
                    "a copy is kept on the board."
                )
            foreign[f"{path}.{crc32(source):08x}.bak"] = source
    for path, source in foreign.items():
        repl.upload(path, source)
    return [f"A copy of the board's own program is kept on it as {path[1:]}." for path in foreign]


def _replace_model(repl: Repl, model: Model) -> list[str]:
    data, former = model.encode(), repl.checksum(MODEL_FILE)
    notes = []
    if former not in (None, crc32(data)):
        kept = f"{FOLDER}/model-replaced_{former:08x}.rvq"
        repl.upload(kept, repl.read(MODEL_FILE))
        notes.append("The board's former model is kept on it; `ravqbot pull` fetches it.")
    repl.upload(MODEL_FILE, data)
    return notes
