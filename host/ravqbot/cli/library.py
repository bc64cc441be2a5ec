"""The library command."""

from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from ravqbot.cli import options
from ravqbot.errors import UsageError, unknown


@click.command()
@click.argument("model_path", metavar="[MODEL]", required=False, type=options.EXISTING)
@click.option("--inputs", type=int, default=2, show_default=True, help="Numbers in a row.")
@click.option("--outputs", type=int, default=1, show_default=True, help="Numbers in a target.")
@click.option("--labels", metavar="A,B,...", help="Learn these labels, instead of numbers.")
@click.option("--max-range", type=float, default=1, show_default=True, help="The largest input.")
@click.option("--target-range", type=(float, float), default=(-1, 1), metavar="LOW HIGH", help="By default, -1 1.")
@options.together(options.settings, options.seed)
@click.option(
    "--arch",
    default="armv6m",
    show_default=True,
    help="armv6m for RP2040, armv7emsp for RP2350, xtensawin for ESP32 and ESP32-S3.",
)
@options.together(options.out, options.force, options.as_json)
def library(model_path: Path | None, arch: str, out: Path | None, force: bool, as_json: bool, **shape: Any) -> None:
    """Build the learner as a package for `mpremote mip install`, to use on a board with no robot.

    The package starts from MODEL, or else from a fresh learner as the options describe it.

    \b
    Example:
      ravqbot library --inputs 3 --labels stop,go --out package
    """
    from ravqbot.board.flash import ARCHITECTURES
    from ravqbot.library import DEFAULTS, Learner, board_package
    from ravqbot.output import output_folder, write_whole

    if arch not in ARCHITECTURES.values():
        raise unknown("architecture", arch, ARCHITECTURES.values())
    if model_path:
        if any(click.get_current_context().get_parameter_source(name) != ParameterSource.DEFAULT for name in shape):
            raise UsageError(
                "A model brings its own sizes, ranges and settings. Leave out those options, or the model."
            )
        learner = Learner.load(model_path)
    else:
        learner = Learner(
            shape["inputs"],
            [label.strip() for label in shape["labels"].split(",")] if shape["labels"] else shape["outputs"],
            max_range=shape["max_range"],
            target_range=shape["target_range"],
            settings=options.make_settings(shape, DEFAULTS),
            seed=options.chosen_seed(shape["seed"]),
        )
    files = board_package(learner.model, arch)
    folder = output_folder(out, "library", files, force)
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_whole(folder / name, data)
    index = folder / "package.json"
    options.show(as_json, {"package": index}, f"Wrote {folder}. To install it: mpremote mip install {index.as_posix()}")


COMMANDS = [library]
