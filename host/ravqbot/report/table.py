"""The page for a folder that `replay` wrote."""

from typing import Any

import numpy as np

from ravqbot.report import charts
from ravqbot.report.page import render
from ravqbot.report.scores import Scores


def table_page(scores: Scores) -> bytes:
    by_label = scores.kind == "labels"
    values = np.array(scores.curve) * (100 if by_label else 1)
    top = 100 if by_label else 1.1 * values.max(initial=0) or 1
    return render(
        "table.html",
        title=scores.title,
        scores=scores,
        by_label=by_label,
        curve=charts.curve({"network": values}, top, scores.rows) if scores.curve else None,
        mix_up=_worst_mix_up(scores),
        scatters=[_scatter(name, np.array(pairs)) for name, pairs in zip(scores.outputs, scores.pairs, strict=False)],
    )


def _worst_mix_up(scores: Scores) -> str:
    counts = np.array(scores.confusion, int).reshape(len(scores.confusion), len(scores.confusion))
    shares = counts / np.maximum(1, counts.sum(axis=1, keepdims=True)) * (1 - np.eye(len(counts)))
    if not shares.any():
        return ""
    truth, guess = np.unravel_index(shares.argmax(), shares.shape)
    return (
        f"Its worst mix-up: it answered “{scores.outputs[guess]}” for {counts[truth, guess]:,} of the "
        f"{counts[truth].sum():,} rows that were “{scores.outputs[truth]}”."
    )


def _scatter(name: str, pairs: np.ndarray) -> dict[str, Any]:
    low, high = pairs.min(), pairs.max()
    across, up = (2 * (pairs - low) / (high - low or 1) - 1).T
    digits = next((count for count in range(3, 9) if f"{low:.{count - 1}g}" != f"{high:.{count - 1}g}"), 8)
    return {"name": name, "dots": charts.scatter(across, up), "low": f"{low:.{digits}g}", "high": f"{high:.{digits}g}"}
