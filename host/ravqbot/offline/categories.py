"""What `categorize` reads and writes: its settings, the rows of a log or table, and categories.json."""

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from ravqbot import tomlfile
from ravqbot.data.log import Log, is_log, load_log
from ravqbot.errors import RavqbotError, UsageError, unknown
from ravqbot.files import to_json
from ravqbot.learner import ObserverSettings
from ravqbot.offline.lessons import TableChoice
from ravqbot_shared.records import DARK, FULL

FILE = "categories.json"
DEFAULTS: dict[str, Any] = ObserverSettings(window=10, epsilon=0.2, delta=0.3).model_dump(exclude={"max_models"})
RAVQ_OPTIONS = ("window", "epsilon", "delta", "alpha")
GAS_OPTIONS = {"gng": ("insert_every",), "equilibrium-gng": ("insert_every", "threshold")}
MAX_MODELS = 1024
GAS_MODELS = 32  # a standard gas grows until it is stopped


class Saved(BaseModel):
    """As much of categories.json as `--frozen` needs."""

    settings: dict[str, Any]
    max_range: float | None
    spans: list[tuple[float, float]] | None = None
    columns: list[str] = Field(min_length=1)
    models: list[list[float]] = Field(min_length=1)


def read_saved(path: Path) -> Saved:
    path = path / FILE if path.is_dir() else path
    with suppress(ValueError):
        saved = Saved.model_validate_json(path.read_bytes())
        if {len(model) for model in saved.models} == {len(saved.columns)}:
            return saved
    raise RavqbotError(f"{path} holds no categories. Give --frozen the folder that `categorize --out` wrote.")


def quantiser_settings(given: dict[str, Any], saved: Saved | None) -> ObserverSettings:
    if saved and given:
        raise UsageError("--frozen brings its own settings. Leave out the quantiser's options.")
    settings = checked_settings(saved.settings if saved else given)
    if unused := sorted(given.keys() - {"kind", "mask", "max_models", *GAS_OPTIONS.get(settings.kind, RAVQ_OPTIONS)}):
        raise UsageError(f"--{unused[0].replace('_', '-')} does not apply to --kind {settings.kind}. Leave it out.")
    return settings


def checked_settings(given: dict[str, Any]) -> ObserverSettings:
    # With no log record to fit a winner into, the host allows more models than a board.
    settings = tomlfile.check(ObserverSettings, DEFAULTS | json.loads(to_json(given)) | {"max_models": 2}, "Bad option")
    cap = given.get("max_models", GAS_MODELS if settings.kind in GAS_OPTIONS else MAX_MODELS)
    if not (isinstance(cap, int | np.integer) and 1 <= cap <= MAX_MODELS):
        raise UsageError(f"Got max_models={cap!r:.40}. Give a whole number from 1 to {MAX_MODELS}.")
    return settings.model_copy(update={"max_models": int(cap)})


@dataclass(frozen=True)
class Rows:
    names: list[str]
    scaled: np.ndarray  # from 0 to 1
    max_range: float | None
    spans: np.ndarray  # for each column, the values at 0 and 1
    labels: np.ndarray | None = None
    log: Log | None = None


def read_rows(source: Path, choice: TableChoice, saved: Saved | None) -> Rows:
    """Ranges share one scale, and other numbers each span their own."""
    max_range, columns = saved.max_range if saved and choice.max_range is None else choice.max_range, choice.columns
    if not is_log(source):
        expected = saved.columns if saved and not choice.sectors else []
        table = replace(choice, max_range=max_range).read(source, purpose="categorize", expect_names=expected)
        values, max_range = table.ranges, max_range or table.max_range
        names = [f"sector{n + 1}" for n in range(choice.sectors)] if choice.sectors else table.names
        spans = np.array(
            [(0, max_range)] * len(names)
            if max_range
            else (saved and saved.spans) or np.c_[values.min(0), values.max(0)]
        )
        scaled = np.clip((values - spans[:, 0]) / np.where(np.ptp(spans, axis=1), np.ptp(spans, axis=1), 1), 0, 1)
        labels = np.array(table.labels, object)[table.label_index] if table.labels else None
        return Rows(names, scaled, max_range or None, spans, labels)

    log = load_log(source)
    info = log.model.info
    max_range = info.max_range if max_range is None else max_range
    if not 50 <= max_range < np.inf:
        raise UsageError(
            f"--max-range is {max_range:g}, but a log is in millimetres. Try --max-range {info.max_range:g}."
        )
    scaled = np.minimum(log.readings, min(max_range, info.max_range), dtype=np.float32) / max_range
    scaled[:, len(info.ranges) :] = np.minimum(log.darkness / DARK, 1)
    groups = info.profile.groups if info.profile else {}
    known = dict(zip(("forward", "turn"), (log.commands("motor").T / FULL + 1) / 2, strict=True))
    known |= {name: scaled[:, group].min(axis=1) for name, group in groups.items() if group}
    known |= {name.lower(): scaled[:, index] for index, name in enumerate(info.sensors)}
    names = [name.strip() for name in columns.split(",")] if columns else saved.columns if saved else info.inputs
    for name in names:
        if name.lower() not in known:
            raise unknown("column", name, known)
    rows = np.column_stack([known[name.lower()] for name in names])
    return Rows(names, rows, max_range, np.array([(0, max_range)] * len(names)), log=log)
