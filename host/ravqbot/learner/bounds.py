"""Check the words of a stored state that the kernels use as indexes, since they check no bounds themselves."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ravqbot.learner.plan import parts
from ravqbot_shared.config import Plan

Checks = Iterator[tuple[str, Any]]


def out_of_bounds(plan: Plan, state: np.ndarray) -> str | None:
    """The first word or region that a kernel would follow out of its memory."""
    for name, part in parts(plan).items():
        regions = {region: state[start : start + size] for region, (start, size) in part["at"].items()}
        values = {**regions, **part}, dict(zip(part["status"], regions["status"].tolist(), strict=True))
        for what, sound in _CHECKS.get(part["kernel"], _core)(*values):
            if not sound:
                return f"{name}.{what}"
    return None


def _core(part: dict[str, Any], status: dict[str, int]) -> Checks:
    yield "taught_steps", status.get("taught_steps", 0) >= 0
    yield "scales", "scales" not in part or np.isfinite(part["scales"].view(np.float32)).all()


def _winners(part: dict[str, Any], status: dict[str, int]) -> Checks:
    yield "count", 0 <= status["count"] <= part["max_models"]
    for name in ("winner", "owner"):
        yield name, -(not status["count"]) <= status[name] < part["max_models"]


def _ravq(part: dict[str, Any], status: dict[str, int]) -> Checks:
    yield from _winners(part, status)
    yield "head", 0 <= status["head"] < part["window"]


def _gas(part: dict[str, Any], status: dict[str, int]) -> Checks:
    yield from _winners(part, status)
    cap, count = part["max_models"], status["count"]
    edges = part["edges"].view(np.uint8)[: cap * cap].reshape(cap, cap) > 0
    yield "edges", (edges == edges.T).all() and not edges[count:].any() and not edges.diagonal().any()
    yield "degrees", (edges.sum(axis=1) == part["degrees"]).all()
    yield "live", count < 2 or 2 <= status["live"] == np.count_nonzero(part["degrees"])


def _pool(part: dict[str, Any], status: dict[str, int]) -> Checks:
    kind, slots, depth, sizes = part["kind"], part["slots"], part["depth"], part["sizes"]
    whole = slots - depth * (kind == "episodes")
    yield "filled", 0 <= status["filled"] <= whole
    yield "head", 0 <= status["head"] < whole and (kind != "episodes" or status["head"] % depth == 0)
    yield "cursor", status["cursor"] >= 0 and (kind != "episodes" or status["cursor"] < whole)
    yield "recent", status["recent"] >= 0
    if kind == "histories":
        yield "heads", ((part["heads"] >= 0) & (part["heads"] < depth)).all()
        yield "sizes", ((sizes >= 0) & (sizes <= depth)).all() and sizes.sum() == status["filled"]
    if kind in ("balanced", "proportional"):
        marks = part["pool"].view(np.uint8)[part["width"] :: part["stride"]]
        counted = np.bincount(marks, minlength=len(sizes) + 1)[1:]
        yield "sizes", np.array_equal(counted, sizes) and sizes.sum() == status["filled"]


def _network(part: dict[str, Any], status: dict[str, int]) -> Checks:
    yield "updates", 0 <= status["updates"] < 2048 and 0 <= status["mean_shift"] <= 10


_CHECKS = {"ravq": _ravq, "gng": _gas, "pool": _pool, "network": _network}
