"""The page for a folder that `compare` wrote."""

from pathlib import Path

from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from ravqbot.errors import RavqbotError
from ravqbot.report.page import render

SUMMARY = "summary.json"


class Row(BaseModel):
    variant: str
    scenario: str
    mean: FiniteFloat
    low: FiniteFloat
    high: FiniteFloat
    seeds: int


class Summary(BaseModel):
    title: str
    metric: str
    rows: list[Row] = Field(min_length=1)


def load_summary(path: Path) -> Summary:
    try:
        return Summary.model_validate_json(path.read_bytes())
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "its text"
        raise RavqbotError(
            f"{path} is not a comparison's summary ({place}: {problem['msg']}). Run `ravqbot compare` again."
        ) from None


def comparison_page(summary: Summary) -> bytes:
    scenarios: dict[str, list[Row]] = {}
    for row in summary.rows:
        scenarios.setdefault(row.scenario, []).append(row)
    ends = [0, *(value for row in summary.rows for value in (row.low, row.mean, row.high))]
    return render(
        "comparison.html",
        title=summary.title,
        metric=summary.metric,
        scenarios=scenarios,
        findings={scenario: _finding(rows) for scenario, rows in scenarios.items()},
        numbers={name: number for number, name in enumerate(dict.fromkeys(row.variant for row in summary.rows))},
        least=min(ends),
        span=max(ends) - min(ends) or 1,
    )


def _finding(rows: list[Row]) -> str:
    """A summary does not say whether more is better, so this names both ends."""
    top, *others = sorted(rows, key=lambda row: -row.mean)
    if not others:
        return f"{top.variant} has a mean of {top.mean:.3g}."
    ends = f"{top.variant} is highest ({top.mean:.3g}), and {others[-1].variant} lowest ({others[-1].mean:.3g})."
    if top.seeds < 2:
        return f"{ends} One seed cannot tell that from chance."
    close = [row.variant for row in others if row.high >= top.low]
    overlap = f"overlaps that of {', '.join(close)}" if close else "is clear of every other"
    return f"{ends} The interval of {top.variant} {overlap}."
