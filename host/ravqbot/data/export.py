"""A log as named columns, and those as files that other tools open."""

import codecs
import csv
import json
import math
import re
from collections.abc import Iterable
from typing import Any, BinaryIO

import numpy as np

from ravqbot.data.log import Log
from ravqbot.data.pyro import write_dat
from ravqbot.data.tables import DARK_SUFFIX
from ravqbot.data.tables.roles import RUN_COLUMNS, key
from ravqbot.errors import RavqbotError
from ravqbot.robot import Robot
from ravqbot.teachers import CUSTOM, teacher_kind
from ravqbot_shared import records

FLAG_COLUMNS = {
    "taught": records.TAUGHT,
    "by_person": records.PERSON,
    "guard_blocked": records.BLOCKED,
    "guard_limited": records.LIMITED,
    "recovering": records.RECOVERING,
    "stalled": records.STALLED,
    "unpowered": records.UNPOWERED,
    "bump_left": records.BUMP_LEFT,
    "bump_right": records.BUMP_RIGHT,
    "off_line": records.OFF_LINE,
    "models_full": records.MODELS_FULL,
}
_ROWS_PER_BATCH = 16384
_FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.]+$)")


def as_text(cell: str) -> str:
    """Keep a spreadsheet from taking a name or a label for a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def columns(log: Log) -> dict[str, np.ndarray]:
    """No echo is `max_range_mm`. A faulty sonar's reading is NaN, and the count of its kind of fault goes up."""
    readings = log.readings
    max_range_mm = (
        round(log.start.info.max_range) if log.start else int(readings[readings < records.UNPLUGGED].max(initial=0)) + 1
    )
    ranges = np.where(readings < records.UNPLUGGED, readings, np.float32(np.nan))
    ranges[readings == records.NO_ECHO] = max_range_mm
    table = {
        "step": log.steps,
        "time_s": log.times_s,
        "mode": np.array([*records.MODE_NAMES, "unknown"], object)[log.modes],
        "learned": log.flagged(records.LEARNED).view(np.uint8),
    }
    units = ["_mm"] * log.ranges.shape[1] + [DARK_SUFFIX] * log.darkness.shape[1]
    names = [name + "_" * (key(name) == "max_range") + unit for name, unit in zip(log.sensors, units, strict=True)]
    table |= dict(zip(names, ranges.T, strict=True))
    table["max_range_mm"] = np.full(len(log), max_range_mm, np.int32)
    for source in ("teacher", "network", "motor"):
        table[f"{source}_forward"], table[f"{source}_turn"] = np.round(log.commands(source) / records.FULL, 4).T
    if log.start and log.start.info.profile:
        body = log.start.info.profile.body
        table["speed_m_s"] = np.round(table["motor_forward"] * body.top_speed_m_s, 4)
        table["turn_rad_s"] = np.round(table["motor_turn"] * body.top_turn_rad_s, 4)
    table |= {field: log.winners(field) for field in ("situation", "category")}
    table |= {name: log.flagged(flag).view(np.uint8) for name, flag in FLAG_COLUMNS.items()}
    for name, code in (("sonars_stuck", records.STUCK), ("sonars_unplugged", records.UNPLUGGED)):
        table[name] = (readings == code).sum(axis=1, dtype=np.uint8)
    table["interval_ms"] = log.records["interval_ms"]
    table["busy_ms"] = log.records["busy_100us"] / 10
    if log.start:
        kind = teacher_kind(log.start.info.teacher)
        facts = (Robot.of(log.start.info).ping_steps, kind.remembers, kind is CUSTOM)
        table |= {name: np.full(len(log), fact, np.uint8) for name, fact in zip(RUN_COLUMNS, facts, strict=True)}
    if log.poses is not None:
        table["x_m"], table["y_m"] = np.round(log.poses[:, :2].astype(float), 4).T
        table["heading_deg"] = np.round((np.degrees(log.poses[:, 2].astype(float)) + 180) % 360 - 180, 2)
    return table


def write_csv(log: Log, binary: BinaryIO) -> None:
    table, stream = columns(log), codecs.getwriter("utf-8")(binary)
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(map(as_text, table))
    for first in range(0, len(log), _ROWS_PER_BATCH):
        batch = [_cells(column[first : first + _ROWS_PER_BATCH]) for column in table.values()]
        stream.writelines(",".join(row) + "\n" for row in zip(*batch, strict=True))


def _cells(column: np.ndarray) -> Iterable[str]:
    if column.dtype == object:
        return column
    # Most columns repeat a few values, so each distinct one is formatted once.
    values, where = np.unique(column, return_inverse=True)
    texts = ["" if value != value else repr(value).removesuffix(".0") for value in values.tolist()]
    return np.array(texts, object)[where]


def write_npz(log: Log, stream: BinaryIO) -> None:
    table: dict[str, Any] = columns(log)
    table["mode"] = table["mode"].astype(str)  # an array of objects would need pickle
    np.savez_compressed(stream, **table)


def write_mcap(log: Log, stream: BinaryIO) -> None:
    """A JSON message for each step on /step, and for each known pose on /pose."""
    try:
        from mcap.writer import Writer
    except ModuleNotFoundError:
        raise RavqbotError(
            "MCAP needs the library mcap. Install ravqbot with the extra `mcap`, such as pip install '.[mcap]'."
        ) from None
    table, writer = columns(log), Writer(stream)
    writer.start(library="ravqbot")
    if log.start:
        writer.add_metadata("ravqbot", {"info": log.start.info.encode().decode()})
    channels: dict[str, int] = {}

    def publish(topic: str, schema: str, message: dict[str, Any], step: dict[str, Any]) -> None:
        if topic not in channels:
            schema_id = writer.register_schema(schema, "jsonschema", json.dumps(_schema(message)).encode())
            channels[topic] = writer.register_channel(topic, "json", schema_id)
        # JSON has no NaN, so a missing value is left out.
        data = json.dumps({name: value for name, value in message.items() if value == value}, separators=(",", ":"))
        writer.add_message(channels[topic], _time_ns(step), data.encode(), _time_ns(step), step["step"])

    for first in range(0, len(log), _ROWS_PER_BATCH):
        for row in zip(*(column[first : first + _ROWS_PER_BATCH].tolist() for column in table.values()), strict=True):
            step = dict(zip(table, row, strict=True))
            publish("/step", "ravqbot.Step", step, step)
            if math.isfinite(step.get("x_m", math.nan)):
                publish("/pose", "foxglove.PoseInFrame", _pose_in_frame(step), step)
    writer.finish()


def _time_ns(step: dict[str, Any]) -> int:
    return round(float(step["time_s"]) * 1000) * 10**6


def _pose_in_frame(step: dict[str, Any]) -> dict[str, Any]:
    seconds, nanoseconds = divmod(_time_ns(step), 10**9)
    half_rad = math.radians(step["heading_deg"]) / 2
    return {
        "timestamp": {"sec": seconds, "nsec": nanoseconds},
        "frame_id": "world",
        "pose": {
            "position": {"x": step["x_m"], "y": step["y_m"], "z": 0.0},
            "orientation": {"x": 0.0, "y": 0.0, "z": math.sin(half_rad), "w": math.cos(half_rad)},
        },
    }


def _schema(example: Any) -> dict[str, Any]:
    """The JSON Schema of values like this one."""
    if isinstance(example, dict):
        return {"type": "object", "properties": {name: _schema(value) for name, value in example.items()}}
    return {"type": {int: "integer", float: "number", str: "string"}[type(example)]}


def write_pyro(log: Log, stream: BinaryIO) -> None:
    """The taught steps as Pyro's input_target.dat has them: ranges and then commands, each from 0 to 1."""
    learned = log.flagged(records.LEARNED)
    ranges = np.minimum(np.hstack([log.ranges / log.model.info.max_range, log.darkness / records.DARK])[learned], 1)
    write_dat(stream, np.hstack([ranges, (log.commands("teacher")[learned] / records.FULL + 1) / 2]))


# Each format's writer, and its file's name given the log's.
FORMATS = {
    "csv": (write_csv, "{}.csv"),
    "mcap": (write_mcap, "{}.mcap"),
    "npz": (write_npz, "{}.npz"),
    "pyro": (write_pyro, "input_target.dat"),
}
