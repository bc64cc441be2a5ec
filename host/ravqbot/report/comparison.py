"""The page for a folder that `compare` wrote."""

from pydantic import BaseModel, Field

from ravqbot.compare.paired import lower_is_better
from ravqbot.compare.sweep import Row
from ravqbot.report.page import render

SUMMARY = "summary.json"


class Summary(BaseModel):
    title: str
    metric: str
    rows: list[Row] = Field(min_length=1)


def comparison_page(summary: Summary) -> bytes:
    scenarios: dict[str, list[Row]] = {}
    for row in summary.rows:
        scenarios.setdefault(row.scenario, []).append(row)
    ends = [0, *(value for row in summary.rows for value in (row.low, row.mean, row.high))]
    is_error = lower_is_better(summary.metric)
    return render(
        "comparison.html",
        title=summary.title,
        metric=summary.metric,
        lower_is_better=is_error,
        scenarios=scenarios,
        findings={scenario: _finding(rows, is_error) for scenario, rows in scenarios.items()},
        numbers={name: number for number, name in enumerate(dict.fromkeys(row.variant for row in summary.rows))},
        least=min(ends),
        span=max(ends) - min(ends) or 1,
    )


def _finding(rows: list[Row], is_error: bool) -> str:
    best = (min if is_error else max)(rows, key=lambda row: row.mean)
    groups: dict[str, list[str]] = {"Best": [], "Clearly worse": [], "Worse, but it could be chance": []}
    for row in rows:
        overlaps = row.low <= best.high and best.low <= row.high
        groups[list(groups)[0 if row.mean == best.mean else 1 + overlaps]].append(f"“{row.variant}”")
    return " ".join(f"{how}: {', '.join(names)}." for how, names in groups.items() if names)
