"""The categorize command."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ravqbot.cli import options
from ravqbot.cli.offline import read_log
from ravqbot.errors import RavqbotError, UsageError, unknown

if TYPE_CHECKING:
    import numpy as np

    from ravqbot.settings import Observer

DEFAULTS = {"kind": "adaptive", "window": 10, "epsilon": 0.2, "delta": 0.3, "alpha": 0.03}
RAVQ_OPTIONS = ("window", "epsilon", "delta", "alpha")
GAS_OPTIONS = {"gng": ("insert_every",), "equilibrium-gng": ("insert_every", "threshold")}
MAX_MODELS = 1024
GAS_MODELS = 32  # a standard gas grows until it is stopped
CHANGES_SHOWN = 20


@click.command()
@click.argument("source", type=options.EXISTING)
@options.table
@click.option("--kind", help="A RAVQ: plain, adaptive (default) or experimental. A neural gas: gng or equilibrium-gng.")
@click.option("--window", type=int, help="Rows in the moving average (10).")
@click.option("--epsilon", type=float, help="How steady the window must be to make a model (0.2).")
@click.option("--delta", type=float, help="How far it must be from every model (0.3).")
@click.option("--alpha", type=float, help="How fast a model adapts (0.03).")
@click.option("--insert-every", type=int, help="Rows between a neural gas's new units (100).")
@click.option("--threshold", type=float, help="The mean error above which an equilibrium gas grows (0.05).")
@click.option("--mask", help="A weight for each column, such as 1,1,8.")
@click.option(
    "--max-models",
    type=click.IntRange(1, MAX_MODELS),
    help=f"Make no more models than this ({MAX_MODELS}; for a neural gas, {GAS_MODELS}).",
)
@click.option(
    "--history", type=click.IntRange(1, 1000), default=5, help="Rows over which incompatibility is summed (5)."
)
@click.option("--frozen", type=options.EXISTING, help="Apply the categories that an earlier --out saved, unchanged.")
@options.together(options.out, options.force, options.as_json)
def categorize(
    source: Path,
    max_range: float | None,
    columns: str | None,
    label: str | None,
    history: int,
    frozen: Path | None,
    out: Path | None,
    force: bool,
    as_json: bool,
    **tuning: Any,
) -> None:
    """Segment a log or table with a quantiser alone.

    For a log, --columns takes sonars, groups of them (left, front, right, back, front_left, front_right: each
    the least of its readings), and the motor commands forward and turn.

    \b
    Example:
      ravqbot categorize run1 --columns left,front,right --max-range 1500 --delta 0.35
    """
    import json

    from ravqbot import categorize as categorizing
    from ravqbot.output import output_folder, write_whole
    from ravqbot.progress import progress

    given = {name: value for name, value in tuning.items() if value is not None}
    saved = _read_saved(frozen) if frozen else {}
    if saved and given:
        raise UsageError("--frozen brings its own settings. Leave out the quantiser's options.")
    settings = _settings(saved.get("settings") or DEFAULTS | given)
    if unused := sorted(given.keys() - {"kind", "mask", "max_models", *GAS_OPTIONS.get(settings.kind, RAVQ_OPTIONS)}):
        raise UsageError(f"--{unused[0].replace('_', '-')} does not apply to --kind {settings.kind}. Leave it out.")
    max_range = saved.get("max_range") if max_range is None else max_range
    names, rows, max_range, labels = _read_rows(source, max_range, columns, label, saved.get("columns"))
    if saved and len(names) != saved["models"].shape[1]:
        raise RavqbotError(
            f"{frozen} has {saved['models'].shape[1]} columns and {source} has {len(names)}. Pick with --columns."
        )
    with progress("Categorizing", len(rows)) as advance:
        found = categorizing.categorize(rows, settings, saved.get("models"), history, advance)
    if found.refused_steps:
        options.warn(f"At the cap of {settings.max_models} models, {found.refused_steps} steps were refused a new one.")

    titles = (
        found.commonest(labels)
        if labels is not None
        else [_describe(names, model, max_range) for model in found.models]
    )
    result = vars(found) | {"counts": found.counts, "changes": found.changes, "labels": titles}
    result |= {"columns": names, "max_range": max_range, "settings": settings.model_dump()}
    if out:
        folder = output_folder(out, "categorize", ["categories.json"], force)
        write_whole(folder / "categories.json", json.dumps(result, default=options.plain).encode())
    table = [
        [
            index,
            found.counts[index],
            f"{found.incompatibility[index]:.2f}",
            *(f"{value:.2f}" for value in model),
            titles[index],
        ]
        for index, model in enumerate(found.models)
    ]
    changes = [f"{step}:{found.winners[step]}" for step in found.changes[:CHANGES_SHOWN]]
    more = " ... (--json has them all)" if len(found.changes) > CHANGES_SHOWN else ""
    options.show(
        as_json,
        result,
        f"{len(found.models)} categories in {len(rows)} rows." + ("" if table else " Raise --epsilon."),
        *options.aligned([["Category", "Count", "Incompatibility", *names, "Label"], *table]),
        f"The winner changed {len(found.changes)} times (step:winner): {' '.join(changes)}{more}",
    )


def _settings(values: dict[str, Any]) -> "Observer":
    from ravqbot import tomlfile
    from ravqbot.settings import Observer

    # With no log record to fit a winner into, the host allows more models than a board.
    settings = tomlfile.check(Observer, values | {"max_models": 2}, "Bad option")
    default_cap = GAS_MODELS if settings.kind in GAS_OPTIONS else MAX_MODELS
    return settings.model_copy(update={"max_models": values.get("max_models", default_cap)})


def _read_saved(path: Path) -> dict[str, Any]:
    import json

    import numpy as np

    path = path / "categories.json" if path.is_dir() else path
    try:
        saved = json.loads(path.read_bytes())
        models = np.array(saved["models"], float).reshape(-1, len(saved["columns"]))
        if len(models):
            return {
                "settings": dict(saved["settings"]),
                "max_range": float(saved["max_range"]),
                "columns": saved["columns"],
                "models": models,
            }
    except (ValueError, KeyError, TypeError):
        pass
    raise RavqbotError(f"{path} holds no categories. Give --frozen the folder that `categorize --out` wrote.")


def _read_rows(
    source: Path, max_range: float | None, columns: str | None, label: str | None, saved_columns: list[str] | None
) -> tuple[list[str], "np.ndarray", float, "np.ndarray | None"]:
    """Column names, rows from 0 to 1, the maximum range, and any label of each row."""
    import numpy as np

    from ravqbot.log import is_log
    from ravqbot.robot import sonar_groups
    from ravqbot.tables import is_counter, read_table
    from ravqbot_shared.records import FULL

    if not is_log(source):
        table = read_table(source, max_range=max_range, purpose="categorize", columns=columns, label=label)
        for name in filter(is_counter, () if columns else table.names):
            options.warn(f"The column {name!r} is taken as a range. To leave it out, pick the others with --columns.")
        max_range = max_range or table.max_range
        labels = np.array(table.labels, object)[table.label_index] if table.labels else None
        return table.names, np.minimum(table.ranges / max_range, 1), max_range, labels

    log = read_log(source)
    info = log.model.info
    max_range = info.max_range if max_range is None else max_range
    if not 50 <= max_range < np.inf:
        raise UsageError(
            f"--max-range is {max_range:g}, but a log is in millimetres. Try --max-range {info.max_range:g}."
        )
    scaled = np.minimum(log.readings, min(max_range, info.max_range), dtype=np.float32) / max_range
    groups = sonar_groups(info.profile) if info.profile else {}
    known = dict(zip(("forward", "turn"), (log.commands("motor").T / FULL + 1) / 2, strict=True))
    known |= {name: scaled[:, group].min(axis=1) for name, group in groups.items() if group}
    known |= {name.lower(): scaled[:, index] for index, name in enumerate(info.sensors)}
    names = [name.strip() for name in columns.split(",")] if columns else saved_columns or info.sensors
    for name in names:
        if name.lower() not in known:
            raise unknown("column", name, known)
    return names, np.column_stack([known[name.lower()] for name in names]), max_range, None


def _describe(names: list[str], model: "np.ndarray", max_range: float) -> str:
    """What the model has in sight, nearest first, in the source's units."""
    seen = sorted((value, name) for name, value in zip(names, model, strict=True) if name not in ("forward", "turn"))
    return (
        ", ".join(f"{name} at {float(f'{value * max_range:.2g}'):g}" for value, name in seen[:3] if value < 0.85)
        or "open"
    )


COMMANDS = [categorize]
