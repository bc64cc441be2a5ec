"""The sets of settings that a comparison puts side by side."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ravqbot.errors import UsageError
from ravqbot.learner import Settings, load_settings
from ravqbot.learner.own_governor import GovernorFile

BASELINES = ("balanced", "reservoir", "fifo", "none")
MAX_VARIANTS = 64
UNGUARDED = load_settings(assignments=["guard.enabled=false"])  # a guard would hide what the network does


def split(text: str) -> list[str]:
    """The distinct items of a list with commas. A comma within brackets is part of its item."""
    items = [item.strip() for item in re.findall(r"(?:\[[^\[\]]*\]|[^,])+", text)]
    if not any(items):
        raise UsageError(f"Got the empty list {text!r}. Give one or more values, with commas between them.")
    return list(dict.fromkeys(filter(None, items)))


def make_variants(
    vary: Sequence[str],
    presets: Sequence[str] = ("default",),
    config: Path | None = None,
    assignments: Sequence[str] = (),
    equal: bool = True,
    guarded: bool = False,
) -> dict[str, Settings]:
    """Every combination of a preset and one value from each `section.key=a,b` of `vary`, by name.

    With `equal`, a preset has the default's slots and updates, and histories share those slots.
    """
    budget = [f"governor.{key}={getattr(UNGUARDED.governor, key)}" for key in ("slots", "updates") if equal]
    variants = {}
    for name, preset, values in _grid(vary, presets):
        chosen = [f"{key}={'balanced' if _is_file(key, value) else value}" for key, value in values.items()]
        base = load_settings(preset, None, budget, Settings() if guarded else UNGUARDED)
        settings = load_settings(None, config, [*assignments, *chosen], base)
        if equal and settings.governor.kind == "histories" and not is_set("governor.history", [*assignments, *chosen]):
            history = min(256, max(1, settings.governor.slots // settings.quantiser.max_models))
            settings = load_settings(assignments=[f"governor.history={history}"], base=settings)
        variants[name] = settings
    return variants


def own_governors(vary: Sequence[str], presets: Sequence[str]) -> dict[str, GovernorFile]:
    """For each of those variants whose governor is a file, that file."""
    return {
        name: GovernorFile.read(value)
        for name, _, values in _grid(vary, presets)
        for key, value in values.items()
        if _is_file(key, value)
    }


def _is_file(key: str, value: str) -> bool:
    return key == "governor.kind" and value.lower().endswith(".py")


def _grid(vary: Sequence[str], presets: Sequence[str]) -> Iterator[tuple[str, str, dict[str, str]]]:
    """Each variant's name, preset and varied values."""
    axes = {}
    for text in vary:
        key, equals, listed = text.partition("=")
        key = key.strip().lower()
        if not equals or key in axes:
            raise UsageError(f"Got {text!r}, but each setting is varied once, as in network.hidden=8,16,32.")
        axes[key] = split(listed)
    if (count := len(presets) * math.prod(map(len, axes.values()))) > MAX_VARIANTS:
        raise UsageError(f"That makes {count} variants, and the limit is {MAX_VARIANTS}. Vary fewer values.")

    for preset, *values in itertools.product(presets, *axes.values()):
        chosen = dict(zip(axes, values, strict=True))
        words = [f"{key}={value}".removeprefix("governor.kind=") for key, value in chosen.items()]
        yield " ".join([preset] * (len(presets) > 1 or not axes) + words), preset, chosen


def is_set(key: str, assignments: Sequence[str]) -> bool:
    return any(text.partition("=")[0].strip().lower() == key for text in assignments)
