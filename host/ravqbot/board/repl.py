"""Run code and move files through MicroPython's raw REPL."""

import ast
import base64
import io
import zlib
from binascii import crc32
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from itertools import chain
from typing import Any, TypeVar

from mpremote.transport import TransportError

from ravqbot import upgrade
from ravqbot.board.connection import Connection
from ravqbot.board.faults import warn_of_cut_runs
from ravqbot.compiler.bundle import SIGNATURE
from ravqbot.compiler.linker import PACKAGES, for_board
from ravqbot.errors import RavqbotError, UsageError
from ravqbot.progress import Advance, no_progress
from ravqbot_shared.formats import FOLDER, JOURNAL_FILE, OPEN_SUFFIX, RELEASE_FILE

PIECE_BYTES = 3072  # as in the board's `transfer`
PIECES_PER_REQUEST = 8
TRIES = 5
_SIGNS_OF_CORRUPTION = ("SyntaxError", "NameError", "ValueError", "OSError: [Errno 22]", "EOFError")
_END = b"\x04"

Result = TypeVar("Result")


class BoardError(RavqbotError):
    """Code on the board raised an exception."""

    def __init__(self, traceback: str) -> None:
        *places, self.cause = (line.strip() for line in traceback.strip().splitlines())
        self.place = next((place.partition(", in ")[0] for place in places[::-1] if ".py" in place), "")
        if self.cause.startswith("OSError") and ("28" in self.cause or "ENOSPC" in self.cause):
            super().__init__("The board's flash is full. Make room with `ravqbot pull --delete`.")
        elif self.cause.startswith("MemoryError"):
            super().__init__("The board ran out of RAM. Lower governor.slots, network.hidden or max_models.")
        else:
            super().__init__(f"The board reported {self.cause}. If it does so again, please report it.")
        self.add_note(traceback)  # for --traceback


class _GarbledError(Exception):
    """The board's answer was cut short or corrupted."""


def board_source(module: str) -> str:
    """A firmware module as source, less the docstrings and comments that would only slow the link."""
    tree = ast.parse(for_board((PACKAGES["ravqbot_firmware"] / "pasted" / f"{module}.py").read_text("utf-8")))
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node):
            node.body = node.body[1:] or [ast.Pass()]
    return ast.unparse(tree).replace("    ", " ")


def in_pieces(data: bytes) -> list[bytes]:
    return [data[offset : offset + PIECE_BYTES] for offset in range(0, len(data), PIECE_BYTES)]


class Repl:
    """Entering stops whatever the board was running; our firmware first saves its log and model."""

    def __init__(self, link: Connection) -> None:
        if not link.has_repl:
            raise UsageError(
                f"This needs the robot's USB cable, and {link.name} is its Wi-Fi. Plug it in, and leave out --port."
            )
        self.link = link
        self.restarted = False
        self._enter()

    def call(self, function: str, *arguments: object) -> Any:
        """Call a function on the board. Arguments travel as literals, so no text in them can run."""
        return self._retrying(lambda: self._exchange(function, arguments))

    def run(self, code: str, tries: int = TRIES) -> None:
        self._retrying(lambda: self._execute(code), tries)

    def sizes(self, folder: str) -> dict[str, int]:
        return dict(self.call("sizes", folder))

    def checksum(self, path: str, length: int = 2**30 - 1) -> int | None:
        """The CRC-32 of a file's first bytes, or None if there is no such file."""
        return self.call("read", path, 0, length, False)

    def remove(self, paths: list[str]) -> None:
        self.call("remove", paths)

    def download(self, path: str, start: int, end: int) -> Iterator[bytes]:
        """Part of a file, in checked pieces."""

        def fetch(offset: int, length: int) -> bytes:
            self._begin("read", (path, offset, length, True))
            data = base64.b64decode(self.link.serial.read((length + 2) // 3 * 4))
            if self._result() != crc32(data) or len(data) != length:
                raise _GarbledError
            return data

        step = PIECE_BYTES * PIECES_PER_REQUEST
        for offset in range(start, end, step):
            yield self._retrying(lambda: fetch(offset, min(step, end - offset)))  # noqa: B023 - called at once

    def read(self, path: str) -> bytes:
        return b"".join(self.download(path, 0, self.call("os.stat", path)[6]))

    def find(self, path: str) -> bytes | None:
        return None if self.checksum(path, 0) is None else self.read(path)

    def upload(self, path: str, data: bytes, advance: Advance = no_progress) -> None:
        """Replace a file, wholly or not at all."""

        def send() -> None:
            if not self._exchange("write", (path, crc32(data)), in_pieces(data)):
                raise _GarbledError

        self._retrying(send)
        advance(len(data))

    def stream(self, function: str, pieces: Iterable[bytes], *arguments: object) -> Any:
        """Call a function that takes `pieces` from the board's `receive`."""
        return self._retrying(lambda: self._exchange(function, arguments, pieces), tries=1)

    def has_firmware(self) -> bool:
        return self.checksum("/main.py", len(SIGNATURE)) == crc32(SIGNATURE)

    def require_firmware(self) -> None:
        """Of this release."""
        if not self.has_firmware():
            raise RavqbotError(f"The board on {self.link.name} has no ravqbot firmware. Run `ravqbot flash` first.")
        stated = self.find(RELEASE_FILE)
        upgrade.require_this_release(stated.decode(errors="replace") if stated else None, self.link.name)

    def start_by_hand(self) -> None:
        """Run main.py where its errors can be seen, to learn why it does not stay up."""
        try:
            self.run("import main", tries=1)
        except BoardError as error:
            error.args = (
                f"The firmware on {self.link.name} fails as it starts, with {error.cause} ({error.place}). Check the "
                "profile and the teacher, and flash again; with --debug, errors name the firmware's own line.",
            )
            raise

    def restart(self) -> None:
        """Leave the REPL, and let main.py run."""
        self.link.transport.exit_raw_repl()
        self.link.serial.write(_END)
        self.restarted = True

    def _enter(self) -> None:
        # An ESP32 may be restarting because its port was opened, so try twice. mpremote prints what it gets.
        for last in (False, True):
            try:
                with redirect_stdout(io.StringIO()):
                    self.link.transport.enter_raw_repl(timeout_overall=self.link.patience_s)
                break
            except TransportError:
                if last:
                    raise RavqbotError(
                        f"{self.link.name} does not answer as MicroPython does. If it is the right port, install "
                        "MicroPython 1.23 or later: `ravqbot flash --micropython FILE`."
                    ) from None
        self._execute(board_source("transfer"))

    def _retrying(self, action: Callable[[], Result], tries: int = TRIES) -> Result:
        causes = set()
        for attempt in range(tries):
            try:
                if attempt:
                    self._enter()
                return action()
            except BoardError as error:
                # Damaged text can raise these too, but hardly the same one twice.
                if tries == 1 or error.cause in causes or not error.cause.startswith(_SIGNS_OF_CORRUPTION):
                    raise
                causes.add(error.cause)
            except (_GarbledError, TransportError, ValueError, SyntaxError):
                pass
        raise RavqbotError(f"The data to and from {self.link.name} keeps arriving damaged. Try another cable or port.")

    def _execute(self, code: str, finish: bool = True) -> None:
        with redirect_stdout(io.StringIO()):
            self.link.transport.exec_raw_no_follow(code)
        if finish:
            self._finish()

    def _begin(self, function: str, arguments: tuple[object, ...]) -> None:
        self._execute(f"print(repr({function}({', '.join(map(ascii, arguments))})))", finish=False)

    def _exchange(self, function: str, arguments: tuple[object, ...], pieces: Iterable[bytes] | None = None) -> Any:
        self._begin(function, arguments)
        for piece in () if pieces is None else chain(pieces, [b""]):
            prompt = self.link.serial.read(1)
            if prompt == _END:
                self._raise(self._read_to_end())
            if prompt != b".":
                raise _GarbledError
            text = base64.b64encode(zlib.compress(piece, wbits=10)) if piece else b""
            self.link.serial.write(b"%04x" % len(text) + text)
        return self._result()

    def _result(self) -> Any:
        return ast.literal_eval(self._finish().decode())

    def _finish(self) -> bytes:
        output = self._read_to_end()
        self._raise(self._read_to_end())
        return output

    def _raise(self, traceback: bytes) -> None:
        if traceback:
            raise (
                BoardError(traceback.decode(errors="replace")) if traceback.startswith(b"Traceback") else _GarbledError
            )

    def _read_to_end(self) -> bytes:
        data = bytearray()
        while (byte := self.link.serial.read(1)) != _END:
            if not byte or len(data) > 1 << 20:
                raise _GarbledError
            data += byte
        return bytes(data)


@contextmanager
def paused(link: Connection, any_release: bool = False) -> Iterator[Repl]:
    """The board's REPL, for a while. Afterwards our firmware, if the board has it, runs again, idle."""
    repl = Repl(link)
    ours = repl.has_firmware()
    try:
        if ours and not any_release:
            repl.require_firmware()
        if ours and (markers := [path for path in repl.sizes(FOLDER) if path.endswith(OPEN_SUFFIX)]):
            if JOURNAL_FILE in repl.sizes(FOLDER):  # we may have stopped it before it could recover the run
                repl.run("import ravqbot_code\nravqbot_code.main(False)")
                repl = Repl(link)
            warn_of_cut_runs(markers)
            repl.remove(markers)
        yield repl
    finally:
        if ours and not repl.restarted:
            with suppress(OSError):
                link.serial.write(b"\x03")  # in case we are leaving in the middle of a transfer
                link.wait(0.05)
                repl.restart()
