"""Read a log into arrays."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ravqbot import upgrade
from ravqbot.data.blocks import decode_block, record_type, sensors_in
from ravqbot.errors import RavqbotError
from ravqbot.learner import Model, chunks
from ravqbot.learner.decisions import follow_logged
from ravqbot.progress import warn
from ravqbot.worlds import World
from ravqbot_shared import formats, records
from ravqbot_shared.behaviour import Behaviour

EARLIER = "earlier"  # the folder in which `teach` puts a log when the model is exchanged


@dataclass(frozen=True)
class Log:
    path: Path
    start: Model | None  # None if the header is damaged
    steps: np.ndarray  # each record's step; damage leaves gaps
    records: np.ndarray  # `readings`, and the fields of `records.FIELDS`
    damage: list[str]
    version: int
    world: World | None = None  # these two only from a simulation
    poses: np.ndarray | None = None  # x_m, y_m, heading_rad when each record's readings were taken
    governor: str = ""  # the name of a user's own
    decisions: bytes = b""  # what that chose, as 16-bit slots

    def __len__(self) -> int:
        return len(self.records)

    @property
    def model(self) -> Model:
        """The learner as it was before the first step."""
        if self.start is None:
            raise RavqbotError(f"{self.path} has lost its header. `ravqbot export` can still recover its steps.")
        return self.start

    def learner(self) -> Behaviour:
        """One that takes the steps again as they were taken."""
        learner = self.model.learner()
        if self.governor:
            follow_logged(learner, np.frombuffer(self.decisions, "<i2", len(self.decisions) // 2))
        return learner

    @property
    def has_map(self) -> bool:
        return self.world is not None and self.poses is not None

    @property
    def readings(self) -> np.ndarray:
        return self.records["readings"]

    @property
    def ranges(self) -> np.ndarray:
        return self.readings[:, : len(self.start.info.ranges)] if self.start else self.readings

    @property
    def darkness(self) -> np.ndarray:
        """The line sensors' readings, in percent."""
        return self.readings[:, self.ranges.shape[1] :]

    @property
    def sensors(self) -> list[str]:
        return self.start.info.sensors if self.start else [f"sonar{n + 1}" for n in range(self.readings.shape[1])]

    @property
    def modes(self) -> np.ndarray:
        return self.records["flags"] & records.MODE_BITS

    @property
    def times_s(self) -> np.ndarray:
        """Seconds since the first step. A lost block takes no time."""
        return np.cumsum(self.records["interval_ms"], dtype=np.int64) / 1000

    @property
    def digests(self) -> np.ndarray:
        return self.records["digest"]

    def digest_of(self, learner: Behaviour) -> int:
        """As this log would have it."""
        digest = int(learner.digest())
        return digest if self.version < upgrade.FIRST_PACKED else (digest ^ digest >> 8) & 0xFFFF

    def flagged(self, flag: int) -> np.ndarray:
        return np.asarray(self.records["flags"] & flag != 0)

    def commands(self, source: str) -> np.ndarray:
        """Forward and turn, from -FULL to FULL, of the `teacher`, `network` or `motor`."""
        return np.column_stack([self.records[f"{source}_forward"], self.records[f"{source}_turn"]]) - np.int16(128)

    def winners(self, field: str) -> np.ndarray:
        """The `situation` or the `category`; -1 where there is none."""
        return self.records[field].astype(np.int16) - 1


def is_log(path: Path) -> bool:
    """Whether `path` is a log or a run's folder, and so not a table."""
    if path.is_dir() or path.suffix.lower() == ".rvlog":
        return True
    with path.open("rb") as stream:
        return stream.read(4) in (formats.LOG, formats.MODEL)


def find_logs(paths: Sequence[Path]) -> list[Path]:
    """The given logs, with each folder replaced by the logs in it."""
    found: list[Path] = []
    for path in paths:
        inside = sorted(path.glob("*.rvlog"), key=_in_order) if path.is_dir() else [path]
        if not inside:
            raise RavqbotError(f"{path} holds no .rvlog file. Give a folder that `sim` or `pull` wrote.")
        found += inside
    return found


def _in_order(path: Path) -> list[str]:
    """So that 10000 follows 9999."""
    return [part.zfill(12) for part in path.stem.split("_")]


def load_log(path: Path) -> Log:
    """A log file, or the only log in a folder. It warns of anything that is missing."""
    path, *others = find_logs([path])
    if others:
        raise RavqbotError(f"{path.parent} holds {len(others) + 1} logs. Name one, such as {others[-1]}.")
    log = decode_log(chunks.load(path, formats.LOG), path)
    for damage in log.damage:
        warn(f"{path} is damaged: {damage}.")
    return log


def decode_log(data: bytes, path: Path) -> Log:
    try:
        return _decode(data, path)
    except (ValueError, struct.error):
        raise RavqbotError(f"{path} passes its checksums, but is not laid out as a log. Use another copy.") from None


def _decode(data: bytes, path: Path) -> Log:
    header: dict[bytes, memoryview] = {}
    blocks: list[memoryview] = []
    poses: dict[int, np.ndarray] = {}
    decisions: dict[bytes, memoryview] = {}  # by the first step, as it is stored
    intact_bytes = 8
    for tag, payload in chunks.read(data, formats.LOG, path):
        intact_bytes += len(payload) + 12
        if tag == formats.STEPS:
            blocks.append(payload)
        elif tag == chunks.POSES:
            poses[int.from_bytes(payload[:4], "little")] = np.frombuffer(payload[4:], "<f4").reshape(-1, 3)
        elif tag == chunks.DECISIONS:
            decisions[bytes(payload[:4])] = payload[4:]
        else:
            header[tag] = payload

    damage = []
    try:
        start = Model.from_chunks(header, path)
    except RavqbotError:
        if not blocks or {formats.PLAN, formats.STATE, formats.INFO} <= header.keys():
            raise
        start = None
        damage.append("the header, with the settings and the starting state, is lost")

    dtype = record_type(len(start.info.sensors) if start else sensors_in(blocks[0]))
    tables, steps, places = [np.empty(0, dtype)], [np.empty(0, np.int64)], [np.empty((0, 3), np.float32)]
    governor = str(header.get(chunks.GOVERNOR, b"a governor" * bool(decisions)), errors="replace")
    if governor:  # a block is of no use without its decisions
        blocks = [block for block in blocks if bytes(block[:4]) in decisions]
    decided = b"".join(decisions.get(bytes(block[:4]), b"") for block in blocks)
    expected = 0
    for block in blocks:
        first = int.from_bytes(block[:4], "little")
        if first > expected:
            damage.append(f"steps {expected} to {first - 1} are lost")
        tables.append(decode_block(block, dtype))
        expected = first + len(tables[-1])
        steps.append(np.arange(first, expected))
        if poses:
            places.append(
                poses.get(first, np.full((expected - first, 3), np.nan, np.float32)).reshape(expected - first, 3)
            )
    if intact_bytes < len(data):
        damage.append(f"{len(data) - intact_bytes} bytes are unreadable; the last intact step is {expected - 1}")

    world = World.model_validate_json(bytes(header[chunks.WORLD])) if chunks.WORLD in header else None
    all_poses = np.concatenate(places) if poses else None
    return Log(
        path,
        start,
        np.concatenate(steps),
        np.concatenate(tables),
        damage,
        struct.unpack_from(formats.SIGNATURE, data)[1],
        world,
        all_poses,
        governor,
        decided,
    )
