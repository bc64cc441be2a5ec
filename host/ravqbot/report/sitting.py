"""The logs of one folder, joined wherever one goes on from another."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ravqbot.data.log import EARLIER, Log, find_logs, load_log
from ravqbot.errors import RavqbotError
from ravqbot.offline.rebuild import Rebuilt, answers, rebuild
from ravqbot.progress import Advance, warn
from ravqbot.report.scene import Scene


def load_chains(source: Path) -> list[list[Log]]:
    """Each chain is the story of one model. The last has the newest log."""
    paths = find_logs([source])
    if any((source / EARLIER).glob("*.rvlog")):
        paths = find_logs([source / EARLIER]) + paths
    chains: list[list[Log]] = []
    for path in paths:
        try:
            log = load_log(path)
        except RavqbotError as error:
            if len(paths) == 1:
                raise
            warn(f"Left out: {error}")
            continue
        if len(log):
            before = [index for index, chain in enumerate(chains) if _goes_on(chain[-1], log)]
            chains.append([*(chains.pop(before[-1]) if before else []), log])
    if not chains:
        raise RavqbotError(f"{source} holds no step, so there is nothing to show. Give the log of a longer run.")
    return chains


def _goes_on(before: Log, log: Log) -> bool:
    if not (before.start and log.start):
        return False
    alike = (
        before.start.info == log.start.info
        and before.world == log.world
        and (before.poses is None) == (log.poses is None)
    )
    return bool(alike and before.digest_of(log.start.learner()) == before.digests[-1])


def scene_of(chain: list[Log], advance: Advance) -> Scene:
    first = chain[0]
    if not first.start:
        return Scene(first, None)
    parts = [rebuild(log, advance) for log in chain]
    if len(chain) == 1:
        return Scene(first, parts[0])
    first_steps = np.cumsum([0, *(log.steps[-1] + 1 for log in chain[:-1])])
    first_records = np.cumsum([0, *map(len, chain[:-1])])
    joined = replace(
        first,
        steps=np.concatenate([log.steps + offset for log, offset in zip(chain, first_steps, strict=True)]),
        records=np.concatenate([log.records for log in chain]),
        damage=[f"in {log.path.name}, {damage}" for log in chain for damage in log.damage],
        poses=None if first.poses is None else np.concatenate([log.poses for log in chain if log.poses is not None]),
    )
    model = parts[-1].model
    lesson = np.concatenate([part.lesson + offset for part, offset in zip(parts, first_records, strict=True)])
    shown, rehearsed = np.vstack([part.shown for part in parts]), np.vstack([part.rehearsed for part in parts])
    exact = all(part.exact for part in parts)
    return Scene(joined, Rebuilt(model, exact, lesson, answers(model, joined, lesson), shown, rehearsed))
