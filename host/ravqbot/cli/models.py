"""The model commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ravqbot.cli import options
from ravqbot.cli.board import show_flashed
from ravqbot.errors import RavqbotError, UsageError

if TYPE_CHECKING:
    from ravqbot.model import Model


@click.group()
def model() -> None:
    """Show, push, import, export or reset a model.

    \b
    Example:
      ravqbot model show run1/model.rvq
    """


@model.command()
@click.argument("path", metavar="[MODEL]", required=False, type=options.EXISTING)
@options.together(options.port, options.as_json)
def show(path: Path | None, as_json: bool, **choices: Any) -> None:
    """Describe a model file, or with none, the model on a board.

    \b
    Example:
      ravqbot model show run1/model.rvq
    """
    from ravqbot.model import load_model
    from ravqbot.settings import Settings

    found = load_model(path) if path else _board_model(choices)
    info, plan = found.info, found.plan
    settings, defaults = (chosen.for_teacher(info.teacher).model_dump() for chosen in (info.settings, Settings()))
    changed = [
        f"{s}.{key}={value}" for s in settings for key, value in settings[s].items() if value != defaults[s][key]
    ]
    facts = {
        "taught_steps": found.taught_steps,
        "robot": info.profile.name if info.profile else None,
        "teacher": info.teacher or None,
        "sensors": info.sensors,
        "max_range": info.max_range,
        "outputs": info.outputs.names,
        "memory_bytes": 4 * plan["words"],
    }
    if "network" in plan:
        facts |= {
            "network": "{inputs}-{hidden}-{outputs}".format(**plan["network"]),
            "governor": plan["governor"]["kind"],
            "samples": int(found.region("governor", "filled")),
            "categories": int(found.region("quantiser", "count")),
            "situations": int(found.region("observer", "count")),
        }
    rows = [
        [name.replace("_", " "), ", ".join(value) if isinstance(value, list) else value]
        for name, value in (facts | {"settings": changed or "the defaults"}).items()
        if value is not None
    ]
    options.show(as_json, facts | {"settings": settings}, *options.aligned(rows))


def _board_model(choices: dict[str, Any]) -> "Model":
    from ravqbot.board.repl import paused
    from ravqbot.cli.connect import connect
    from ravqbot.model import Model
    from ravqbot_shared.formats import MODEL_FILE

    with connect(choices, existing=True) as link, paused(link) as repl:
        if repl.checksum(MODEL_FILE) is None:
            raise RavqbotError(f"The board on {link.name} has no model yet. Teach it with `ravqbot run --teach 1500`.")
        return Model.decode(repl.read(MODEL_FILE), "The board's model")


@model.command()
@click.argument("path", metavar="MODEL", type=options.EXISTING)
@options.together(options.port, options.as_json)
def push(path: Path, as_json: bool, **choices: Any) -> None:
    """Put a model on a flashed board, with the kernels that it needs. The board's former model is kept.

    \b
    Example:
      ravqbot model push run2/model.rvq --port emu:pico.img
    """
    from ravqbot.board import flash
    from ravqbot.board.repl import paused
    from ravqbot.cli.connect import connect
    from ravqbot.model import load_model

    loaded = load_model(path)
    with connect(choices, flashed=True) as link, paused(link) as repl:
        show_flashed(flash.push(repl, loaded, path), as_json)


@model.command()
@options.together(options.port, options.as_json)
def reset(as_json: bool, **choices: Any) -> None:
    """Start a fresh model on a board, as a long press of its button does. The old one is kept.

    \b
    Example:
      ravqbot model reset --port emu:pico.img
    """
    from ravqbot.board.console import Console
    from ravqbot.cli.connect import connect

    with connect(choices, flashed=True) as link:
        console = Console(link)
        console.attach()
        status = console.request("forget")
    if status.message:
        raise RavqbotError(f"The model was not reset: {status.message}.")
    options.show(as_json, {"status": status}, "The board has a fresh model. `ravqbot pull` fetches the old one.")


@model.command("import")
@click.argument("path", metavar="WTS", type=options.EXISTING_FILE)
@options.together(options.board, options.settings, options.seed, options.out, options.force, options.as_json)
def import_weights(path: Path, out: Path | None, force: bool, as_json: bool, **choices: Any) -> None:
    """Make a robot's model from a Pyro .wts file.

    The file records no sizes: they come from --board (pioneer by default) and the settings (by default the
    preset wiki-histories).

    \b
    Example:
      ravqbot model import network.wts --set network.hidden=8 --out imported
    """
    from ravqbot.model import Model
    from ravqbot.output import output_folder
    from ravqbot.pyro import PyroWeights, read_wts
    from ravqbot.weights import with_weights

    choices |= {
        "teacher": None,
        "board": choices["board"] or "pioneer",
        "preset": choices["preset"] or "wiki-histories",
    }
    fresh = _as_in_pyro(Model.fresh(options.make_robot(choices).info))
    sizes = (fresh.plan["network"][name] for name in ("inputs", "hidden", "outputs", "recurrent"))
    imported = with_weights(fresh, PyroWeights.from_flat(read_wts(path), *sizes))
    target = output_folder(out, "import", ["model.rvq"], force) / "model.rvq"
    imported.save(target)
    options.show(as_json, {"model": target}, f"Wrote {target}.")


@model.command("export")
@click.argument("path", metavar="MODEL", type=options.EXISTING)
@click.option("--plain", is_flag=True, help="Write conx's plain form, not its pickle.")
@options.together(options.out, options.force, options.as_json)
def export_weights(path: Path, plain: bool, out: Path | None, force: bool, as_json: bool) -> None:
    """Write a model's weights as Pyro's network.wts.

    \b
    Example:
      ravqbot model export run2/model.rvq --plain --out pyro
    """
    from ravqbot.model import load_model
    from ravqbot.output import output_folder
    from ravqbot.pyro import write_wts
    from ravqbot.weights import driving_weights

    weights = driving_weights(_as_in_pyro(load_model(path)))
    target = output_folder(out, "export", ["network.wts"], force) / "network.wts"
    write_wts(target, weights, plain)
    options.show(as_json, {"weights": target}, f"Wrote {target}.")


def _as_in_pyro(found: "Model") -> "Model":
    settings = found.info.settings
    if "network" not in found.plan or settings.network.units != "sigmoid" or settings.inputs.knee:
        raise UsageError(
            "Pyro's networks have sigmoid units and linear inputs, and this one does not, so the same weights would "
            "act differently. Use a preset such as wiki-histories."
        )
    return found


COMMANDS = [model]
