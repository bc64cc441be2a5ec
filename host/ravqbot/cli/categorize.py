"""`ravqbot categorize`"""

from pathlib import Path

import click
import numpy as np

from ravqbot.cli.dispatch import Result, aligned
from ravqbot.errors import RavqbotError
from ravqbot.files import Destination, refuse_to_replace, to_json, write_whole
from ravqbot.learner import ObserverSettings
from ravqbot.offline import categories
from ravqbot.offline.categorize import Categories, categorize
from ravqbot.offline.lessons import TableChoice
from ravqbot.progress import progress, warn

CHANGES_SHOWN = 20


def run(
    source: Path, table: TableChoice, history: int, frozen: Path | None, plot: Path | None, to: Destination
) -> Result:
    options = click.get_current_context().params
    given = {name: options[name] for name in ObserverSettings.model_fields if options.get(name) is not None}
    saved = categories.read_saved(frozen) if frozen else None
    settings = categories.quantiser_settings(given, saved)
    refuse_to_replace(plot, to.force)
    read = categories.read_rows(source, table, saved)
    names, rows, labels = read.names, read.scaled, read.labels
    if saved and len(names) != len(saved.columns):
        raise RavqbotError(
            f"{frozen} has {len(saved.columns)} columns and {source} has {len(names)}. Pick with --columns."
        )
    with progress("Categorizing", len(rows)) as advance:
        found = categorize(rows, settings, np.array(saved.models) if saved else None, history, advance)
    if found.refused_steps:
        warn(f"At the cap of {settings.max_models} models, {found.refused_steps} steps were refused a new one.")

    titles = [_describe(read, model) for model in found.models] if labels is None else found.commonest(labels)
    values = vars(found) | {"counts": found.counts, "changes": found.changes, "labels": titles}
    values |= {"columns": names, "max_range": read.max_range, "spans": read.spans, "settings": settings.model_dump()}
    if to.out:
        write_whole(to.folder("categorize", [categories.FILE]) / categories.FILE, to_json(values).encode())
    if plot:
        _draw(plot, read, found)
    cells = [
        [
            index,
            found.counts[index],
            *(f"{value:.2f}" for value in (found.incompatibility[index], *model)),
            titles[index],
        ]
        for index, model in enumerate(found.models)
    ]
    changes = [f"{step}:{found.winners[step]}" for step in found.changes[:CHANGES_SHOWN]]
    more = " ... (--json has them all)" if len(found.changes) > CHANGES_SHOWN else ""
    lines = [
        f"{len(found.models)} categories in {len(rows)} rows." + ("" if cells else " Raise --epsilon."),
        *aligned([["Category", "Count", "Incompatibility", *names, "Label"], *cells]),
        f"The winner changed {len(found.changes)} times (step:winner): {' '.join(changes)}{more}",
    ]
    return Result(values, lines)


def _draw(path: Path, rows: categories.Rows, found: Categories) -> None:
    from ravqbot.sim.plots import draw_categories, save_figure  # matplotlib takes half a second
    from ravqbot.sim.track import Track

    if rows.log and rows.log.has_map:
        Track.of_log(rows.log).plot(path, found.winners)
    else:
        save_figure(path, draw_categories(rows.scaled, found, rows.names, rows.spans))


def _describe(rows: categories.Rows, model: np.ndarray) -> str:
    """In the source's units: what the model has in sight, nearest first; or of other numbers, the most extreme."""
    values = rows.spans[:, 0] + model * np.ptp(rows.spans, axis=1)
    order = np.argsort(model if rows.max_range else -abs(model - 0.5), kind="stable")
    shown = [i for i in order if not rows.max_range or (model[i] < 0.85 and rows.names[i] not in ("forward", "turn"))]
    return ", ".join(f"{rows.names[i]} at {float(f'{values[i]:.2g}'):g}" for i in shown[:3]) or "open"
