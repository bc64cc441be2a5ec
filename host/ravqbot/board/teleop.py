"""Teach from the keyboard. A terminal sends no key-up, so a command holds until the next key."""

from collections.abc import Callable, Iterable

from ravqbot.board import running
from ravqbot.board.console import Console, Status
from ravqbot.errors import RavqbotError
from ravqbot_shared.protocol import FOREVER
from ravqbot_shared.records import FULL, IDLE, TEACH

HALF = FULL // 2
COMMANDS = {
    "w": (FULL, 0),
    "q": (HALF, FULL),
    "e": (HALF, -FULL),
    "a": (0, FULL),
    "d": (0, -FULL),
    "s": (-HALF, 0),
}
ARROWS = {"up": "w", "left": "q", "right": "e", "down": "s"}
STOP_KEY, LET_GO_KEY, SWITCH_KEY = "x", " ", "n"
QUIT_KEYS = ("escape", "c-c", "c-d")
HELP = """\
w or Up: forward    q, e or Left, Right: veer    a, d: spin    s or Down: reverse
Space: let go (nothing is learned)    x: teach a stop    n: network drives, or teach again    Esc: quit"""

HEARTBEAT_S = 0.08
STATUS_PERIOD_S = 0.5
STOP_LESSON_S = 1.0  # a stop that held until the next key would soon be all that the network knew
SILENCE_S = 6.0


def teleop(console: Console, read_keys: Callable[[], Iterable[str]], show: Callable[[Status, str], None]) -> Status:
    """Until a quit key. While the network drives, a command takes over from it and is taught."""
    link = console.link
    status, note = running.start(console, FOREVER, 0, by_hand=True), ""
    command, stop_until_s = None, 0.0
    heard_s = asked_s = link.time_s
    try:
        while True:
            for key in read_keys():
                key = ARROWS.get(key, key.lower())
                if key in QUIT_KEYS:
                    return console.request("stop")
                if key == SWITCH_KEY:
                    status, note = _switch(console, status)
                    command, heard_s = None, link.time_s
                elif key == STOP_KEY:
                    command, stop_until_s = (0, 0), link.time_s + STOP_LESSON_S
                elif key in COMMANDS or key == LET_GO_KEY:
                    command = COMMANDS.get(key)
            if command == (0, 0) and link.time_s > stop_until_s:
                command = None

            due = link.time_s - asked_s >= STATUS_PERIOD_S
            asked_s = link.time_s if due else asked_s
            console.send("steer", *command or (), console.number, want_status=due)
            if latest := console.latest(HEARTBEAT_S):
                status, heard_s = latest, link.time_s
                show(status, note)
            if status.steerer != console.number:
                raise RavqbotError(f"The robot stopped: {status.message or 'somebody stopped it, or it restarted'}.")
            if link.time_s - heard_s > SILENCE_S:
                raise RavqbotError("The robot has stopped answering. It halts by itself when the link is lost.")
    except KeyboardInterrupt:
        return console.request("stop")


def _switch(console: Console, status: Status) -> tuple[Status, str]:
    """Between teaching and the network's driving. If the network may not drive, says why."""
    refusal = ""
    if status.mode == TEACH:
        status = console.order("teleop", 0, FOREVER, console.number)
        if status.mode != IDLE:
            return status, ""
        refusal = status.message
    return running.start(console, FOREVER, 0, by_hand=True), refusal
