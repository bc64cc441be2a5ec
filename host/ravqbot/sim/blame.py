"""Report a mistake or a hang in a user's teacher as theirs, with its line."""

import _thread
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout

from ravqbot.errors import RavqbotError
from ravqbot.progress import warn

HANG_S = 3


@contextmanager
def blaming_teacher(file: str, steps: Callable[[], int]) -> Iterator[None]:
    """`file` is empty for a built-in teacher. While `steps` stays the same, the teacher has not answered."""
    if not file:
        yield
        return
    done, hung, in_main = threading.Event(), threading.Event(), threading.current_thread() is threading.main_thread()

    def watch() -> None:
        seen = steps()
        while not done.wait(HANG_S):
            if seen == (seen := steps()):
                warn(f"{file} has given no command for {HANG_S} s.")  # now, since a sleep cannot be interrupted
                hung.set()
                if in_main:
                    _thread.interrupt_main()
                return

    is_deaf = in_main and signal.getsignal(signal.SIGINT) == signal.SIG_IGN  # as a shell's background job is
    if is_deaf:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=watch, daemon=True).start()
    try:
        with redirect_stdout(sys.stderr):  # what a teacher prints is no part of a command's result
            yield
    except BaseException as error:
        frames = traceback.extract_tb(error.__traceback__)
        interrupted = isinstance(error, KeyboardInterrupt)
        if not (hung.is_set() if interrupted else any(frame.filename.endswith("custom.py") for frame in frames)):
            raise
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == file]
        cause = "it hangs, and a robot allows half a second" if interrupted else f"{type(error).__name__}: {error}"
        raise RavqbotError(f"{file}{''.join(lines[-1:])}: {cause}. Correct the teacher.") from None
    finally:
        done.set()
        if is_deaf:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
