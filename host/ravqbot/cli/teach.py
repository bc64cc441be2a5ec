"""`ravqbot teach`"""

import signal
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Thread

from ravqbot.board import Console, paused, skills
from ravqbot.board.flash import flashed_robot
from ravqbot.board.page import teaching_page
from ravqbot.board.wifi import ADDRESS
from ravqbot.cli.dispatch import Result, show
from ravqbot.connect import PortChoice, connect
from ravqbot.errors import RavqbotError, UsageError
from ravqbot.files import Destination
from ravqbot.learner import load_model
from ravqbot.progress import warn
from ravqbot.robot import RobotChoice
from ravqbot.sim.conditions import load_conditions
from ravqbot.sim.simulated import SimulatedRobot
from ravqbot.teaching.relay import relay
from ravqbot.teaching.server import Site, serving
from ravqbot.teaching.simulated import LOG, MODEL, SimulatedSession
from ravqbot.worlds import load_world
from ravqbot_shared.records import TEACH


@dataclass(frozen=True)
class PageChoice:
    listen: int
    no_browser: bool
    as_json: bool

    @contextmanager
    def serve(self, page: bytes) -> Iterator[tuple[Site, Callable[[], bool]]]:
        """Also gives whether it is time to end. Ctrl-C only says so, and cannot cut a step or a save short."""
        over = Event()
        with serving(page, self.listen) as site, ExitStack() as handlers:
            for number in signal.valid_signals():
                if getattr(number, "name", "") in ("SIGINT", "SIGTERM", "SIGHUP"):
                    handlers.callback(signal.signal, number, signal.signal(number, lambda *_: over.set()))
            show(self.as_json, Result({"url": site.url}, [site.url]))
            warn("The teaching page is at that address. Press Ctrl-C here when you have finished.")
            if not self.no_browser:
                Thread(target=webbrowser.open, args=[site.url], daemon=True).start()  # some browsers do not return
            yield site, over.is_set


def run(
    sim: bool,
    port: PortChoice,
    robot: RobotChoice,
    skill: str | None,
    model: Path | None,
    page: PageChoice,
    to: Destination,
) -> None:
    if sim and (port.port or port.image):
        raise UsageError("--sim has no port or image. Give either --sim or --port.")
    if not sim and (model or to.out):
        raise UsageError("--model and --out are for --sim. A board keeps its own work; see `model push` and `pull`.")
    if port.is_wifi:
        raise UsageError(f"Over Wi-Fi the robot serves the page itself. Open http://{ADDRESS}")
    warn(_simulate(port, robot, skill, model, page, to) if sim else _on_board(port, robot, skill, page))


def _simulate(
    place: PortChoice, choice: RobotChoice, skill: str | None, path: Path | None, page: PageChoice, to: Destination
) -> str:
    world = load_world(place.world or "two-rooms")
    robot, model = choice.load_with(load_model(path) if path else None, path, world)
    name = skills.checked_name(skill) if skill else skills.name_of_file(path) if path else None
    simulated = SimulatedRobot(robot, world, model, load_conditions(place.conditions))
    SimulatedRobot(robot, world).step(TEACH, (0, 0))  # so that numba compiles now, not on the move
    folder = to.folder("teach", [LOG, MODEL])
    try:
        with page.serve(teaching_page(robot, world)) as (site, is_over):
            SimulatedSession(simulated, folder, name).run(site, is_over)
    finally:
        with suppress(OSError):
            folder.rmdir()  # if it is empty
    if not simulated.steps:
        return "The robot did not move, so there is no log."
    return f"Wrote {folder}. To see the run: ravqbot report {folder}"


def _on_board(port: PortChoice, choice: RobotChoice, skill: str | None, page: PageChoice) -> str:
    with connect(port, choice, flashed=True) as link:
        with paused(link) as repl:
            robot = flashed_robot(repl)
        console, tracker = Console(link), link.track(0)
        console.attach()
        skills.use(console, skill, may_start=True)
        link.keep_to_wall_clock()
        with page.serve(teaching_page(robot, tracker.body.world if tracker else None)) as (site, is_over):
            relay(site, console, is_over)
            status = console.request("stop")
    if status.fault == "unsaved":
        raise RavqbotError(f"The robot has stopped, but {status.message}.")
    return f"Saved. The model has been taught {status.taught_steps} steps; `ravqbot pull` fetches it."
