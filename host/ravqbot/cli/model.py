"""`ravqbot model`"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ravqbot.board import Console, paused, skills
from ravqbot.board.flash import push
from ravqbot.cli.dispatch import Result, aligned
from ravqbot.cli.flash import describe
from ravqbot.connect import PortChoice, connect
from ravqbot.data.pyro import write_wts
from ravqbot.data.pyro.weights import pyro_weights, read_model
from ravqbot.errors import RavqbotError, UsageError
from ravqbot.files import Destination
from ravqbot.learner import Model, Settings, SettingsChoice, load_model
from ravqbot.progress import warn
from ravqbot.robot import RobotChoice
from ravqbot_shared.skills import find


def run_show(path: Path | None, port: PortChoice, skill: str | None) -> Result:
    model = load_model(path) if path else _board_model(port, skill)
    info, plan = model.info, model.plan
    settings, defaults = (info.changed(chosen, info.seed).settings for chosen in (info.settings, Settings()))
    facts = {
        "taught_steps": model.taught_steps,
        "robot": info.profile.name if info.profile else None,
        "teacher": model.taught_by or None,
        "sensors": info.inputs,
        "max_range": info.max_range or None,
        "outputs": info.outputs.names,
        "memory_bytes": 4 * plan["words"],
    }
    if model.learner().needs_teacher:
        facts |= {
            "network": "{inputs}-{hidden}-{outputs}".format(**plan["network"]),
            "governor": info.settings.governor.kind,
            "samples": model.word("governor", "filled"),
            "categories": model.word("quantiser", "count"),
            "situations": model.word("observer", "count"),
        }
    changed = [f"{name}={value}" for name, value in settings.flat.items() if value != defaults.flat[name]]
    rows = [
        [name.replace("_", " "), ", ".join(value) if isinstance(value, list) else value]
        for name, value in (facts | {"settings": changed or "the defaults"}).items()
        if value is not None
    ]
    return Result(facts | {"settings": settings.model_dump()}, aligned(rows))


def _board_model(port: PortChoice, name: str | None) -> Model:
    with connect(port, existing=True) as link, paused(link) as repl:
        stored = skills.stored_skills(repl)
        if data := repl.find(skills.model_file(skills.named(stored, name) if name else stored[0])):
            return Model.decode(data, "The board's model")
    raise RavqbotError(f"The board on {link.name} has no model yet. Teach it with `ravqbot run --teach 1500`.")


def run_push(path: Path, port: PortChoice, skill: str | None) -> Result:
    model = load_model(path)
    with connect(port, flashed=True) as link, paused(link) as repl:
        flashed = push(repl, model, path, skill or skills.name_of_file(path))
        return describe(replace(flashed, notes=[*flashed.notes, f"It is the skill {Console(link).skills()[0][2]}."]))


@contextmanager
def _console(port: PortChoice, skill: str | None = None) -> Iterator[Console]:
    with connect(port, flashed=True) as link:
        console = Console(link)
        console.attach()
        skills.use(console, skill)
        yield console


def _listing(console: Console) -> Result:
    names = [name for _, _, name in console.skills()]
    ordered = sorted(names, key=str.lower)
    return Result(
        {"skills": ordered, "in_use": names[0]}, [name + " (in use)" * (name == names[0]) for name in ordered]
    )


def run_list(port: PortChoice) -> Result:
    with _console(port) as console:
        return _listing(console)


def run_use(name: str, port: PortChoice) -> Result:
    with _console(port, name) as console:
        return _listing(console)


def run_new(name: str, port: PortChoice) -> Result:
    with _console(port) as console:
        if find(console.skills(), skills.checked_name(name)):
            raise UsageError(f"The robot has a skill {name}. `model use` changes to it, and `model reset` empties it.")
        skills.change(console, "skill", name)
        return _listing(console)


def run_rename(name: str, new_name: str, port: PortChoice) -> Result:
    with _console(port) as console:
        skills.change(console, "rename", skills.named(console.skills(), name)[0], skills.checked_name(new_name))
        return _listing(console)


def run_remove(name: str, port: PortChoice) -> Result:
    with _console(port) as console:
        skills.change(console, "remove", skills.named(console.skills(), name)[0])
        warn("Its model is set aside on the board; `ravqbot pull` fetches it.")
        return _listing(console)


def run_undo(port: PortChoice, skill: str | None) -> Result:
    with _console(port, skill) as console:
        status = skills.change(console, "undo")
    line = f"Back to the model that was taught {status.taught_steps} steps. `ravqbot pull` fetches the later one."
    return Result({"status": status}, [line])


def run_reset(port: PortChoice, skill: str | None) -> Result:
    with _console(port, skill) as console:
        status = skills.change(console, "forget")
    return Result({"status": status}, ["The board has a fresh model. `ravqbot pull` fetches the old one."])


def run_import(path: Path, board: str | None, settings: SettingsChoice, seed: int | None, to: Destination) -> Result:
    settings = replace(settings, preset=settings.preset or "wiki-histories")
    model = read_model(path, RobotChoice(board or "pioneer", None, settings, seed).load().info)
    model.save(target := to.folder("import", ["model.rvq"]) / "model.rvq")
    return Result({"model": target}, [f"Wrote {target}."])


def run_export(path: Path, plain: bool, to: Destination) -> Result:
    weights = pyro_weights(load_model(path))
    write_wts(target := to.folder("export", ["network.wts"]) / "network.wts", weights, plain)
    return Result({"weights": target}, [f"Wrote {target}."])
