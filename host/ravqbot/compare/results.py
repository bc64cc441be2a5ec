"""A comparison's rows as text, files and a plot."""

import csv
import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ravqbot.compare.paired import differences
from ravqbot.compare.sweep import Row
from ravqbot.data.export import as_text
from ravqbot.files import write_whole
from ravqbot.sim.plots import literal

FILES = ("results.csv", "summary.json", "compare.png", "compare.svg")
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#999999", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")


def summarise(title: str, metric: str, rows: Sequence[Row]) -> dict[str, Any]:
    return {
        "title": title,
        "metric": metric,
        "rows": [row.model_dump() for row in rows],
        "differences": [difference.model_dump() for difference in differences(rows, metric)],
    }


def save(folder: Path, title: str, metric: str, rows: Sequence[Row], seeds: Sequence[int]) -> None:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["scenario", "variant", "seed", "score"])
    for row in rows:
        names = as_text(row.scenario), as_text(row.variant)
        writer.writerows([*names, seed, f"{score:.6g}"] for seed, score in zip(seeds, row.scores, strict=True))

    figure = Figure(
        figsize=(9, min(60, 1.6 + 0.2 * (len(rows) + len({row.scenario for row in rows})))), layout="constrained"
    )
    axes = figure.add_subplot()
    draw_bars(axes, rows, metric)
    axes.set_title(literal(title))
    add_legend(figure, axes)
    figure.savefig(folder / "compare.png", dpi=100)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}):  # text stays text, and the file is reproducible
        figure.savefig(folder / "compare.svg", metadata={"Date": None})
    write_whole(folder / "results.csv", text.getvalue().encode())
    write_whole(folder / "summary.json", json.dumps(summarise(title, metric, rows), indent=1).encode())


def draw_bars(axes: Axes, rows: Sequence[Row], metric: str) -> None:
    """A group of bars for each scenario, with confidence intervals."""
    variants = list(dict.fromkeys(row.variant for row in rows))
    scenarios = list(dict.fromkeys(row.scenario for row in rows))
    colours = COLOURS if len(variants) <= len(COLOURS) else colormaps["turbo"](np.linspace(0, 1, len(variants)))
    height = 1 / (len(variants) + 1)
    for index, variant in enumerate(variants):
        own = [row for row in rows if row.variant == variant]
        axes.barh(
            [scenarios.index(row.scenario) + (index + 1) * height - 0.5 for row in own],
            [row.mean for row in own],
            height,
            xerr=np.clip([[row.mean - row.low for row in own], [row.high - row.mean for row in own]], 0, None),
            color=colours[index],
            error_kw={"linewidth": 0.8, "ecolor": "#333333"},
            label=literal(variant),
        )
    axes.set_yticks(range(len(scenarios)), map(literal, scenarios))
    axes.set(xlabel=f"{metric}\n{rows[0].seeds} seeds, 95% intervals", ylim=(len(scenarios) - 0.5, -0.5))
    axes.set_xlim(0, 101 if metric.endswith("(%)") else None)
    axes.spines[["top", "right"]].set_visible(False)


def add_legend(figure: Figure, axes: Axes) -> None:
    handles, labels = axes.get_legend_handles_labels()
    columns = max(1, 90 // (8 + max(map(len, labels))))
    figure.legend(handles, labels, loc="outside lower center", ncols=columns, frameon=False)
