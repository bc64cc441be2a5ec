"""Make the pictures in this folder again: `python docs/pictures/make.py`. It needs the extra `dev`, and chromium.

The pages are the real ones. A model of a person moves the mouse, and the robot's time passes only as the page speaks.
"""

import io
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image
from playwright.sync_api import Browser, Page, sync_playwright

from ravqbot.board.page import teaching_page
from ravqbot.learner import SettingsChoice
from ravqbot.robot import RobotChoice
from ravqbot.sim.conditions import TYPICAL
from ravqbot.sim.simulated import SimulatedRobot
from ravqbot.teaching.server import Site, serving
from ravqbot.teaching.simulated import SimulatedSession
from ravqbot.worlds import load_world
from ravqbot_shared.records import DRIVE, FULL, TEACH

HERE = Path(__file__).parent
LAPTOP, PHONE = {"width": 900, "height": 560}, {"width": 360, "height": 640}
STEPS_PER_MOVE = 3  # so the person is this late, in place of the model's own delay
MOVES_PER_FRAME, FRAME_MS, PAUSE_MS = 5, 100, 1200  # the README gives the speed that these make
GIF_WIDTH, GIF_COLOURS = 720, 48


class Lesson:
    def __init__(self, tab: Page, site: Site, session: SimulatedSession) -> None:
        self.tab, self._site, self._session = tab, site, session

    def _advance(self) -> None:
        while not any(tab._requests.qsize() for tab in self._site.tabs):
            self.tab.wait_for_timeout(5)
        for _ in range(STEPS_PER_MOVE):
            self._session.step(self._site)

    def lap(self, mode: int) -> Iterator[int]:
        """Press the mode's button and go round once. Yields the number of each move."""
        button, robot = "#teach" if mode == TEACH else "#drive", self._session.robot
        self.tab.mouse.up()
        while self.tab.is_disabled(button):
            self._advance()
        self.tab.click(button)
        well, goal = self.tab.locator("#well").bounding_box(), robot.body.laps + 1
        x, y, unit = well["x"] + well["width"] / 2, well["y"] + well["height"] / 2, well["width"] / 2.48 / FULL
        if mode == TEACH:
            self.tab.mouse.move(x, y)
            self.tab.mouse.down()
        for move in range(2000):
            if mode == TEACH:
                robot.person.decide(None)
                self.tab.mouse.move(x - robot.person.turn * unit, y - robot.person.forward * unit)
            self._advance()
            yield move
            if robot.body.laps == goal:
                return
        sys.exit("The robot did not finish its lap.")


@contextmanager
def lesson(browser: Browser, board: str, world_name: str, screen: dict[str, int]) -> Iterator[Lesson]:
    world = load_world(world_name)
    choice = RobotChoice(board, "person-stick", SettingsChoice(assignments=("person.delay_s=0",)))
    robot, _ = choice.load_with(None, None, world)
    with tempfile.TemporaryDirectory() as folder, serving(teaching_page(robot, world)) as site:
        session = SimulatedSession(SimulatedRobot(robot, world, None, TYPICAL), Path(folder))
        tab = browser.new_page(viewport=screen, has_touch=screen == PHONE, is_mobile=screen == PHONE)
        tab.goto(site.url)
        yield Lesson(tab, site, session)
        tab.close()
        session.close()


def photograph(tab: Page) -> Image.Image:
    return Image.open(io.BytesIO(tab.screenshot())).convert("RGB")


def save(picture: Image.Image, name: str) -> None:
    picture.quantize(128, Image.Quantize.FASTOCTREE).save(HERE / name, optimize=True)


def animation(browser: Browser) -> None:
    with lesson(browser, "pico-5", "two-rooms", LAPTOP) as page:
        taught, driven = (
            [photograph(page.tab) for move in page.lap(mode) if move % MOVES_PER_FRAME == 2] for mode in (TEACH, DRIVE)
        )
    save(taught[len(taught) * 3 // 4], "teaching-page.png")
    size = GIF_WIDTH, GIF_WIDTH * LAPTOP["height"] // LAPTOP["width"]
    frames = [frame.resize(size, Image.Resampling.LANCZOS) for frame in taught + driven]
    # With one palette and no dithering, a frame holds only what has moved.
    palette = frames[-1].copy()
    palette.paste(frames[len(taught) - 1].crop((size[0] // 2, 0, *size)), (0, 0))
    palette = palette.quantize(GIF_COLOURS, Image.Quantize.FASTOCTREE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = [PAUSE_MS if n in (len(taught), len(frames)) else FRAME_MS for n in range(1, len(frames) + 1)]
    first.save(HERE / "teaching.gif", save_all=True, append_images=rest, duration=durations, loop=0)


def phone(browser: Browser) -> None:
    with lesson(browser, "xrp", "peanut", PHONE) as page:
        for move in page.lap(TEACH):
            if move > 330 and page.tab.is_hidden("#fault"):
                return save(photograph(page.tab), "phone.png")


def first_run(browser: Browser) -> None:
    """As the tutorial makes it."""
    with tempfile.TemporaryDirectory() as folder:
        for arguments in ("sim --out run1 --plot paths.png", "report run1 --out page"):
            subprocess.run([sys.executable, "-m", "ravqbot", *arguments.split()], cwd=folder, check=True)
        save(Image.open(Path(folder, "paths.png")).convert("RGB"), "paths.png")
        tab = browser.new_page(viewport={"width": 900, "height": 800})
        tab.goto(Path(folder, "page/report.html").as_uri())
        save(photograph(tab), "report.png")


if __name__ == "__main__":
    with sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=shutil.which("chromium"))
        for make in (first_run, phone, animation):
            make(chromium)
