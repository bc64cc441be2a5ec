"""A place for the log's blocks that takes no erase, so that the robot can write them on the move.

Any write to a file may erase a sector, which freezes the chip for up to 0.4 s. The journal is a file that is nearly
all 0xFF, which is what erased flash holds, so its pages can still be programmed: 3 ms for a block. That is done behind
the filesystem's back, which is safe because neither littlefs nor FAT moves or checksums a file's data.

Its blocks join the log at the next stop, or after a power cut at the next start. This is installed apart, as
`ravqbot_journal`, and loaded when first needed.
"""

import io
import json
import os
import struct
from array import array
from binascii import crc32
from time import ticks_us
from typing import TYPE_CHECKING, Any

from ravqbot_shared.formats import FOLDER, JOURNAL_FILE, OPEN_SUFFIX, STEPS, write_block
from ravqbot_shared.records import BLOCK_BYTES, FIELD_COUNT, FLAGS_FIELD, Block, unpack

if TYPE_CHECKING:
    from .store import Store

_SECTOR = 4096
_PAGE = 256  # a sector's first has the filesystem's pointers, and our mark
_ENTRY = BLOCK_BYTES + 28  # five pages: the run's number, the steps taught so far, and a chunk
_PER_SECTOR = 3
_SECTORS = 18


class Journal:
    def __init__(self, store: "Store") -> None:
        self._store = store
        self._places: list[int] = []  # each entry's address on the flash
        self._first = self._next = 0  # of the entries that the log lacks
        try:
            self._flash: Any = __import__("rp2").Flash()
        except ImportError:
            self._flash = __import__("flashbdev").bdev
        self._findable = True
        self._find()

    def add(self, block: Block) -> bool:
        """False if there is no room for it here, or would be none in the log."""
        store = self._store
        if self._next == len(self._places) or not store.has_room((self._next - self._first + 8) * _ENTRY):
            return False
        stream = io.BytesIO()
        stream.write(struct.pack("<II", store.run, store.learner.taught_steps[0]))
        write_block(stream, block)
        stream.write(bytes(-stream.tell() % _PAGE))
        address = self._places[self._next]
        self._flash.writeblocks(address // _SECTOR, stream.getvalue(), address % _SECTOR)
        self._next += 1
        return True

    def drain(self, log: Any) -> None:
        first, self._first = self._first, self._next
        for index in range(first, self._next):
            log.write(self._entry(index)[8:])

    def renew(self) -> None:
        """Unless half of it is left, start another. On a disk that is nearly full, give its room to the log."""
        store = self._store
        roomy = store.has_room(_SECTORS * _SECTOR * (1 if self._places else 2))
        if roomy and 2 * self._next < len(self._places):
            return
        self._places, self._first, self._next = [], 0, 0
        try:
            if JOURNAL_FILE[len(FOLDER) + 1 :] in os.listdir(FOLDER):
                os.remove(JOURNAL_FILE)
            if roomy and self._findable:
                name, blank = struct.pack("<4sII", b"JRNL", store.run, ticks_us()), b"\xff" * (_SECTOR - 13)
                with open(JOURNAL_FILE, "wb") as stream:
                    for sector in range(_SECTORS):
                        stream.write(name + bytes([sector]))
                        stream.write(blank)
                self._find()
                self._findable = bool(self._places)  # or else this filesystem lays a file out some other way
        except OSError:
            pass  # then each block takes a stop

    def recover(self, marker: str) -> None:
        """Give a run that was cut short its last blocks, and the model the lesson in them."""
        store, run = self._store, int(marker[: -len(OPEN_SUFFIX)])
        path, learner = f"{FOLDER}/{run:04d}.rvlog", store.learner
        mine = [i for i in range(self._next) if self._read(self._places[i], 4) == struct.pack("<I", run)]
        if not mine or path[len(FOLDER) + 1 :] not in os.listdir(FOLDER):
            return
        chunk, entries = _last_block(path), []
        logged = sum(struct.unpack("<I2xH", chunk[8:16])) if chunk else 0
        for index in mine:
            if (entry := self._entry(index)) and struct.unpack("<I", entry[16:20])[0] >= logged:
                entries.append(index)
                taught_steps = struct.unpack("<I", entry[4:8])[0]
        # The model is saved before the log is, so it is as old as the log's end, or else has all of these.
        if entries and not store.model_fault and taught_steps > learner.taught_steps[0]:
            with open(f"{FOLDER}/robot{store.build}.json") as stream:
                learner.begin(json.load(stream)["pilot"]["ping_steps"])
            self._replay(chunk, False)
            for index in entries:
                self._replay(self._entry(index)[8:], True)
            store.lesson_is_new = not chunk
            store.save_model()
        with open(path, "ab") as log:
            for index in entries:
                log.write(self._entry(index)[8:])

    def _replay(self, chunk: bytes, learning: bool) -> None:
        """Without `learning`, it only gives the cleaning of the readings its history."""
        learner = self._store.learner
        raw, sensors, position = learner.raw, len(learner.raw), 8 * 16
        record = array("i", bytes(4 * (sensors + FIELD_COUNT)))
        for _ in range(struct.unpack("<H", chunk[14:16])[0] if chunk else 0):
            position = unpack(chunk, position, record)
            raw[:] = memoryview(record)[:sensors]
            learner.clean()
            if learning:
                learner.step(record[sensors + FLAGS_FIELD], record[sensors] - 128, record[sensors + 1] - 128)

    def _find(self) -> None:
        """The file's sectors, by their marks. With any doubt about one, such as a stale copy, it is not used."""
        try:
            with open(JOURNAL_FILE, "rb") as stream:
                name = stream.read(12)
        except OSError:
            return
        head, found = bytearray(_PAGE), []
        for sector in range(self._flash.ioctl(4, 0) if len(name) == 12 and self._flash.ioctl(5, 0) == _SECTOR else 0):
            self._flash.readblocks(sector, head, 0)
            if (at := head.find(name)) >= 0:
                found.append((head[at + 12], sector * _SECTOR + _PAGE))
        found.sort()
        if [number for number, _ in found] == list(range(_SECTORS)):
            self._places = [address + _ENTRY * entry for _, address in found for entry in range(_PER_SECTOR)]
            self._next = len(self._places)
            while self._next and self._read(self._places[self._next - 1], _PAGE) == b"\xff" * _PAGE:
                self._next -= 1
            self._first = self._next

    def _read(self, address: int, size: int) -> bytearray:
        data = bytearray(size)
        self._flash.readblocks(address // _SECTOR, data, address % _SECTOR)
        return data

    def _entry(self, index: int) -> bytes:
        """Empty if a power cut has torn it."""
        data = bytes(self._read(self._places[index], _ENTRY))
        end = 16 + struct.unpack("<I", data[12:16])[0]
        return data[: end + 4] if end < _ENTRY and data[end : end + 4] == struct.pack("<I", crc32(data[8:end])) else b""


def _last_block(path: str) -> bytes:
    with open(path, "rb") as stream:
        position, last = 8, 0
        while stream.seek(position) and len(head := stream.read(8)) == 8:
            last = position if head[:4] == STEPS else 0
            position += 12 + struct.unpack("<I", head[4:])[0]
        stream.seek(last)
        return stream.read(_ENTRY) if last else b""
