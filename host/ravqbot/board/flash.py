"""Put the firmware, a profile and settings on a board."""

import json
from binascii import crc32
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count

from ravqbot import upgrade
from ravqbot.board.console import Console, Status
from ravqbot.board.faults import WORDS
from ravqbot.board.page import teaching_page
from ravqbot.board.ports import ESP_LOADER, ESP_MICROPYTHON
from ravqbot.board.repl import BoardError, Repl
from ravqbot.board.skills import checked_name, model_file, stored_skills
from ravqbot.board.wifi import Network
from ravqbot.compiler import bundle
from ravqbot.errors import RavqbotError, UsageError
from ravqbot.hardware import ARCHITECTURES, CHIPS, chip_of
from ravqbot.hardware.pins import pin_uses
from ravqbot.learner import MALFORMED, Info, Model, Settings, encode, load_settings
from ravqbot.progress import progress
from ravqbot.robot import Robot, RobotChoice
from ravqbot.teachers import CUSTOM, teacher_kind
from ravqbot_shared.config import Plan, Skill
from ravqbot_shared.formats import FOLDER, PAGE_FILE, RELEASE_FILE, SKILLS_FILE, UNDO_SUFFIX, WIFI_FILE, skill_stem
from ravqbot_shared.skills import edit, find

MIN_MICROPYTHON = (1, 23)
MPY_FORMAT = (6, 3)
AUTOMATIC = ("inputs.sensors", "inputs.previous_command", "inputs.horizon_m", "loop.rate_hz")
CALIBRATED = "-calibrated"  # in the name of a profile that `check` wrote
PLAN_OFFSET = 16  # in a model file


@dataclass(frozen=True)
class Target:
    machine: str
    micropython: str
    architecture: str
    chip: str  # its family; empty if it is not one that we know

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
    wifi: Network | None  # only if it was asked for


@dataclass(frozen=True)
class Pushed:
    model: Model
    skills: list[Skill]  # as they are to be, with the model's first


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
    chip = chip_of(machine)
    if chip and repl.link.usb_id in (ESP_LOADER, ESP_MICROPYTHON) and tuple(version) < chip.own_usb_since:
        raise RavqbotError(
            f"MicroPython {micropython} loses bytes on this chip's own USB port. Use the board's UART socket, or "
            f"install {'.'.join(map(str, chip.own_usb_since))} or later with `ravqbot flash --micropython FILE`."
        )
    return Target(machine, micropython, ARCHITECTURES[mpy >> 10 & 15], chip.family if chip else "")


def installed_robot(repl: Repl, build: str | None = None) -> Robot | None:
    """As the board was last flashed, by any release that this one can read. By default, for the skill in use."""
    with suppress(RavqbotError, *MALFORMED):
        build = stored_skills(repl)[0][1] if build is None else build
        info = Info.decode(repl.find(bundle.config_file("info", build)) or b"", "The board")
        source = json.loads(repl.find(bundle.config_file("robot", build)) or b"")["pilot"]["teacher"].get("source", "")
        if profile := info.profile:
            scripts = json.loads(repl.read(bundle.SCRIPTS_FILE)) if profile.hook or profile.has_own_drivers else {}
            return Robot(profile, info.settings, info.teacher, info.seed, source, scripts)
    return None


def flashed_robot(repl: Repl) -> Robot:
    """The same, for a board that must have this release's firmware."""
    repl.require_firmware()
    if robot := installed_robot(repl):
        return robot
    raise RavqbotError(f"The settings on {repl.link.name} are damaged. Run `ravqbot flash` again, with --board.")


def robot_to_flash(repl: Repl, choice: RobotChoice, defaults: bool = False) -> Robot:
    """What `choice` does not name stays as it is; or with `defaults`, only the profile does."""
    upgrade.refuse_newer_board((repl.find(RELEASE_FILE) or b"").decode(errors="replace"), repl.link.name)
    robot = installed_robot(repl)
    if robot is None or defaults:
        profile = robot.profile if robot else repl.link.profile
        if not (profile or choice.board):
            raise UsageError("Say which robot this is with --board; `ravqbot boards` lists them.")
        return choice.load(Robot(profile, Settings()) if profile else None)
    # The name of a robot that `check` has measured means that robot, and not the maker's figures again.
    if choice.board and robot.profile.name.startswith(f"{choice.board}{CALIBRATED}"):
        choice = replace(choice, board=None)
    # What came with the teacher goes with it, unless a model depends on it and goes on being used.
    loose = robot
    for name in AUTOMATIC:
        tried = replace(loose, settings=load_settings(assignments=[f"{name}=auto"], base=loose.settings))
        loose = tried if tried.info == robot.info else loose
    chosen = choice.load(loose)
    if _sensors(chosen) == _sensors(robot):
        return choice.load(robot) if _has_model(repl) else chosen
    # Nothing says which sensors a user's own teacher wants.
    is_unknown = teacher_kind(chosen.script) is CUSTOM and chosen.settings.inputs.sensors == "auto"
    return choice.load(robot) if is_unknown else chosen


def _sensors(robot: Robot) -> str:
    return robot.info.settings.inputs.sensors


def _has_model(repl: Repl) -> bool:
    return repl.checksum(model_file(stored_skills(repl)[0]), 0) is not None


def push(repl: Repl, model: Model, source: object, skill: str | None = None) -> Flashed:
    """Make `model` that of `skill`, or of the one in use, with its kernels. The teacher and guard stay."""
    robot, skills = flashed_robot(repl), stored_skills(repl)
    model = robot.adopt(model, source)
    if skill and (fault := edit(skills, "skill", checked_name(skill))):
        raise RavqbotError(f"Nothing was changed: {WORDS[fault]}.")
    return flash(repl, robot.running(model.info), None, Pushed(model, skills))


def flash(
    repl: Repl,
    robot: Robot,
    may_replace: Callable[[str], bool] | None = lambda name: False,
    pushed: Pushed | None = None,
    debug: bool = False,
    wifi: bool | None = None,
) -> Flashed:
    """Copy what has changed, and see the firmware pass its self-test. Logs and models are never removed.

    `may_replace` is asked about a main.py or boot.py that is not as we wrote it. With None, such a file stays.
    The learner's settings go to the skill in use, and the others keep theirs. With `wifi` None, that stays as it is.
    """
    target = identify(repl)
    bundle.checked_config(robot)
    stored, network = stored_skills(repl), _network(repl, wifi, target)
    before, skills = installed_robot(repl), pushed.skills if pushed else stored.copy()
    notes = [f"Changed {change}" for change in robot.changes(before)] if before else []
    if before and not pushed and _sensors(before) != _sensors(robot) and _has_model(repl):
        notes.append(_start_skill(skills, _sensors(robot)))
    skills, builds = _builds(repl, robot, skills)
    files = bundle.firmware_files(robot, target.architecture, debug, builds, bool(network))
    if network:
        files |= {WIFI_FILE: network.encode(), PAGE_FILE: teaching_page(robot)}
    if CHIPS[str(robot.profile.chip)].family != target.chip:
        raise RavqbotError(
            f"The profile is for an {robot.profile.chip}, but the board is a {target.machine}. Choose another with "
            "--board; `ravqbot boards` lists them."
        )
    _try_on_board(repl, robot)
    notes += _set_programs_aside(repl, files, may_replace)
    on_board = dict(zip(files, repl.call("checksums", list(files)), strict=True))
    changed = [path for path in files if on_board[path] != crc32(files[path])]
    stale = [
        path for path in repl.sizes("/lib") | repl.sizes(FOLDER) if bundle.is_installed(path) and path not in files
    ]

    if changed or stale:
        # Without main.py, a half-flashed board does nothing. So that goes first, and comes back last.
        repl.remove(["/main.py"] * (on_board["/main.py"] is not None))
        order = sorted(set(changed) - {"/main.py"}, key=lambda path: (path != "/boot.py", path))
        with progress("Flashing", sum(len(files[path]) for path in order)) as advance:
            for path in order:
                repl.upload(path, files[path], advance)
    if skills != stored:
        repl.upload(SKILLS_FILE, json.dumps(skills, ensure_ascii=False).encode())
    if changed or stale:
        repl.remove(stale)
        repl.upload("/main.py", files["/main.py"])
    if pushed:
        notes += _replace_model(repl, pushed.model, skill_stem(skills[0][0]))
    for number, build, _ in skills:
        for suffix in (".rvq", UNDO_SUFFIX):
            _upgrade_model(repl, builds[build].info.plan, skill_stem(number) + suffix)
    repl.restart()
    status = Console(repl.link).attach()
    if not robot.profile.button:
        notes.append("This robot has no button. Start and stop it with `ravqbot run` or `teach`.")
    if status.fault == "self-test":
        raise RavqbotError(f"The firmware was copied, but {status.message}.")
    copied = len(changed)
    return Flashed(target, robot.info.teacher, copied, len(files) - copied, status, notes, network if wifi else None)


def _network(repl: Repl, wifi: bool | None, target: Target) -> Network | None:
    """A robot keeps its name and password for as long as it has Wi-Fi."""
    if wifi and not repl.call("has_radio"):
        raise RavqbotError(
            f"This board ({target.machine}) has no Wi-Fi, and nothing was changed. A Pico W needs the MicroPython "
            "that is built for it. Or leave out --wifi, and use `ravqbot teach`."
        )
    if wifi is not False and (stored := repl.find(WIFI_FILE)):
        with suppress(*MALFORMED):
            return Network(**json.loads(stored))
    return Network.new() if wifi else None


def _start_skill(skills: list[Skill], sensors: str) -> str:
    """A model of other sensors could never load, so it stays a skill of its own."""
    former = skills[0][2]
    name = next(name for n in count(1) if not find(skills, name := sensors + f"-{n}" * (n > 1)))
    if fault := edit(skills, "skill", name):
        raise RavqbotError(f"Other sensors need a new skill, and nothing was changed: {WORDS[fault]}.")
    return f"Started the skill {name}, since {former} uses other sensors. `ravqbot model use` changes between them."


def _builds(repl: Repl, robot: Robot, skills: list[Skill]) -> tuple[list[Skill], bundle.Builds]:
    """The skills, each with the build that it is to have, and what those builds are made from."""
    builds = {}
    for build in sorted({build for _, build, _ in skills[1:]}):
        # Settings that cannot work on this robot give way to its own. Their models are kept, and do not load.
        with suppress(RavqbotError):
            if stored := installed_robot(repl, build):
                other = robot.running(stored.info)
                if _sensors(other) != _sensors(robot):
                    other = replace(other, teacher=stored.teacher, teacher_source=stored.teacher_source)
                bundle.checked_config(other)
                builds[build] = other
    same = [build for build, other in builds.items() if other.info == robot.info]
    ours = same[0] if same else next(build for n in count() if (build := str(n or "")) not in builds)
    kept = [(number, build if build in builds else ours, name) for number, build, name in skills[1:]]
    return [(skills[0][0], ours, skills[0][2]), *kept], dict(sorted((builds | {ours: robot}).items()))


def _try_on_board(repl: Repl, robot: Robot) -> None:
    """Find what would stop the firmware from starting, while the board is still as it was."""
    named = {use.pin: use.key for use in pin_uses(robot.profile)} | (
        {robot.profile.led.pin: "led.pin"} if robot.profile.led else {}
    )
    if missing := repl.call("missing_pins", list(named)):
        found = ", ".join(f"{pin!r} ({named[pin]})" for pin in missing)
        raise RavqbotError(f"This board has no pin {found}, and nothing was changed. Correct the profile.")
    teacher = robot.pilot_config()["teacher"]
    try:
        if teacher["source"]:
            repl.call("try_teacher", teacher["source"], teacher["file"])
    except BoardError as error:
        raise RavqbotError(
            f"The teacher fails on the board, and nothing was changed. {error.place}: {error.cause}. Correct it, "
            "using only what MicroPython has."
        ) from error


def _set_programs_aside(repl: Repl, files: bundle.Files, may_replace: Callable[[str], bool] | None) -> list[str]:
    """Keep a copy of a main.py or boot.py that somebody has written or edited."""
    copies = {}
    for path in ("/boot.py", "/main.py"):
        source = repl.find(path)
        if source and not bundle.is_ours(source):
            # A stock ESP32 comes with a boot.py that is all comments.
            has_code = any(line.strip()[:1] not in b"#" for line in source.splitlines())
            if may_replace is None:
                files[path] = source
            elif has_code and not may_replace(path[1:]):
                raise RavqbotError(
                    f"The board has a {path[1:]} of its own, and nothing was changed. To replace it, use "
                    "`ravqbot flash --yes`; a copy is kept on the board."
                )
            copies[f"{path}.{crc32(source):08x}.bak"] = source
    for path, source in copies.items():
        repl.upload(path, source)
    return [f"A copy of the board's own program is kept on it as {path[1:]}." for path in copies]


def _replace_model(repl: Repl, model: Model, stem: str) -> list[str]:
    path = stem + ".rvq"
    data, former = model.encode(), repl.checksum(path)
    notes = []
    if former not in (None, crc32(data)):
        kept = f"{FOLDER}/model-replaced_{former:08x}.rvq"
        repl.upload(kept, repl.read(path))
        notes.append("The board's former model is kept on it; `ravqbot pull` fetches it.")
    if repl.checksum(stem + UNDO_SUFFIX, 0) is not None:  # it is from before a lesson of the former model
        repl.remove([stem + UNDO_SUFFIX])
    repl.upload(path, data)
    return notes


def _upgrade_model(repl: Repl, plan: Plan, path: str) -> None:
    """The firmware compares a model's plan byte for byte, and a later setting may have added to that plan."""
    if repl.call("read", path, PLAN_OFFSET, len(encode(plan)), False) not in (None, crc32(encode(plan))):
        data, model = repl.read(path), None
        with suppress(RavqbotError):  # the firmware will name a damaged model, and keep it
            model = Model.decode(data, path)
        if model and model.plan == plan:
            repl.upload(path, model.encode())
