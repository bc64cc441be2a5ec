import json
from collections import Counter
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from ravqbot.cli import cli
from ravqbot.data.log import load_log
from ravqbot.hardware import PROFILES
from ravqbot.learner import chunks, load_model
from ravqbot.offline.rebuild import rebuild
from ravqbot.report import charts, page
from ravqbot.report.scene import Scene
from ravqbot.report.verdict import judge
from ravqbot_shared import formats, records

MARKUP = "</script><img src=x>\"'"


def simulate(folder, *options):
    result = CliRunner().invoke(cli, ["sim", "--json", "--out", *map(str, (folder, *options))], catch_exceptions=False)
    return json.loads(result.stdout)


def scene_of(folder):
    log = load_log(folder)
    return Scene(log, rebuild(log))


def rewrite(log, path, without):
    """A copy of a log that lacks some kinds of chunk."""
    data = log.read_bytes()
    with path.open("wb") as stream:
        stream.write(data[:8])
        for tag, payload in chunks.read(data, formats.LOG, log):
            if tag not in without:
                formats.write_chunk(stream, tag, payload, len(payload))
    return path


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A good run, by a robot with markup in a sonar's name."""
    folder = tmp_path_factory.mktemp("report")
    profile = (PROFILES / "pico-5.toml").read_text().replace('name = "front"', f"name = {json.dumps(MARKUP)}")
    (folder / "robot.toml").write_text(profile)
    simulate(folder / "run", "--board", folder / "robot.toml", "--teach", 1500, "--drive", 500)
    return folder / "run"


@pytest.fixture
def visit(browser):
    """Open a page at a phone's width. It must log nothing, fetch nothing and fit the screen."""
    tab, problems = browser.new_page(viewport={"width": 360, "height": 740}), []
    tab.on("console", lambda message: problems.append(message.text))
    tab.on("pageerror", problems.append)
    tab.on("request", lambda request: request.is_navigation_request() or problems.append(request.url))

    def open_page(path):
        tab.goto(Path(path).resolve().as_uri())
        assert tab.evaluate("document.documentElement.scrollWidth") == 360
        assert tab.locator("img").count() == 0
        return tab

    yield open_page
    tab.close()
    assert problems == []


def test_the_slider_moves_the_robot(ravqbot, run, visit):
    ravqbot("report", run, "--out", "page")
    tab = visit("page/report.html")
    assert tab.inner_text("#verdict h2") == "Ready to drive"
    sections = tab.eval_on_selector_all("section", "all => all.map(section => section.id)")
    assert " ".join(sections) == "verdict playback situations balance error scatter weights distances events"
    assert MARKUP in tab.inner_text("#weights")

    before = tab.evaluate("canvas.toDataURL()")
    tab.fill("#slider", "1700")
    forward, turn = load_log(run).commands("network")[1700] / records.FULL
    assert tab.evaluate("canvas.toDataURL()") != before
    assert tab.inner_text("#step") == "1700, at 170.0 s"
    assert tab.inner_text("#network") == f"{forward:.2f}, turn {turn:.2f}"
    assert tab.inner_text("#teacher") == "none"

    tab.select_option("#speed", "25")
    tab.click("#play")
    tab.locator("#step", has_text="1999").wait_for()
    assert tab.inner_text("#play") == "Play"


@pytest.mark.parametrize(("lost", "level"), [((), "ready"), ((formats.STATE,), "unknown")])
def test_a_log_with_no_pose_and_perhaps_no_header(ravqbot, run, visit, tmp_path, lost, level):
    log = rewrite(run / "run.rvlog", tmp_path / "0001.rvlog", (chunks.WORLD, chunks.POSES, *lost))
    assert json.loads(ravqbot("report", log, "--out", "page", "--json").stdout)["verdict"]["level"] == level
    tab = visit("page/report.html")
    before = tab.evaluate("canvas.toDataURL()")
    tab.fill("#slider", "900")
    assert tab.evaluate("canvas.toDataURL()") != before
    assert tab.locator("#weights").count() == (not lost)


def test_a_comparison(ravqbot, visit, tmp_path):
    rows = [
        {"variant": MARKUP, "scenario": "corridor", "mean": 3, "low": 2.5, "high": 3.5, "seeds": 5},
        {"variant": "none", "scenario": "corridor", "mean": 1, "low": 0, "high": 2, "seeds": 5},
    ]
    (tmp_path / "summary.json").write_text(json.dumps({"title": MARKUP, "metric": "laps", "rows": rows}))
    ravqbot("report", tmp_path, "--out", "page")
    tab = visit("page/report.html")
    assert tab.inner_text("h1") == MARKUP
    assert f"Highest: “{MARKUP}”. Clearly lower: “none”." in tab.inner_text("section")

    (tmp_path / "summary.json").write_text('{"title": "t", "metric": "laps", "rows": []}')
    assert "not a comparison's summary" in ravqbot("report", tmp_path, status=1).stderr


def test_the_rerun_ends_with_the_saved_model_and_an_evener_stream(run):
    scene = scene_of(run)
    assert scene.rebuilt.exact
    assert scene.rebuilt.model.state == load_model(run).state
    commonest = max(charts.balance(scene, "quantiser"), key=lambda row: row["shown"])
    assert commonest["name"] == "going straight"
    assert commonest["rehearsed"] < commonest["shown"] - 0.15


def test_with_no_governor_the_streams_are_the_same(tmp_path):
    simulate(tmp_path, "--teach", 300, "--drive", 0, "--set", "governor.kind=none")
    rows = charts.balance(scene_of(tmp_path), "quantiser")
    assert len(rows) > 1
    assert [row["rehearsed"] for row in rows] == pytest.approx([row["shown"] for row in rows])


@pytest.mark.parametrize(("teach", "level"), [(100, "not-ready"), (1500, "ready")])
@pytest.mark.parametrize("seed", [31, 32])
def test_the_lesson_alone_foretells_the_driving(tmp_path, teach, level, seed):
    simulate(tmp_path / "lesson", "--teach", teach, "--drive", 0, "--seed", seed)
    verdict = judge(scene_of(tmp_path / "lesson"))
    drive = simulate(tmp_path / "drive", "--teach", teach, "--drive", 3000, "--seed", seed)["drive"]
    assert verdict.level == level
    assert (drive["laps"] >= 2 and drive["guard_steps"] < 60 and drive["distance_m"] > 55) == (level == "ready")
    assert any(line.startswith("Teach more of") for line in verdict.advice) == (level != "ready")


@pytest.mark.long
def test_how_often_the_verdict_is_right(tmp_path):
    """Prints the table in docs/report.md."""
    setups = [("--world", world) for world in ("two-rooms", "box", "cave", "office")]
    setups += [("--board", "pico-3"), ("--set", "governor.kind=none")]
    tally = Counter()
    for setup, seed in product(setups, range(21, 26)):
        common = (*setup, "--seed", seed, "--force")
        teacher = simulate(tmp_path, *common, "--teach", 4000, "--drive", 0)["teach"]
        for steps in (100, 200, 300, 600, 1500, 3000):
            simulate(tmp_path, *common, "--teach", steps, "--drive", 0)
            level = judge(scene_of(tmp_path)).level
            network = simulate(tmp_path, *common, "--teach", steps, "--drive", 4000)["drive"]
            drove_well = (
                network["collisions"] <= teacher["collisions"]
                and network["guard_steps"] <= teacher["guard_steps"] + 80
                and network["distance_m"] >= 0.8 * teacher["distance_m"]
                and network["laps"] >= 0.7 * teacher["laps"]
            )
            tally.update([(level, drove_well), (steps, level), (steps, drove_well)])
    print(*sorted(map(str, tally.items())), sep="\n")
    assert tally["ready", True] >= max(50, 20 * tally["ready", False])
    assert tally["not-ready", False] > tally["not-ready", True]


def test_a_log_of_driving_alone_is_judged_by_its_driving(run, tmp_path):
    simulate(tmp_path, "--board", run.parent / "robot.toml", "--model", run, "--teach", 0, "--drive", 400)
    scene = scene_of(tmp_path)
    assert judge(scene).level == "ready"
    assert b'id="scatter"' not in page.run_page(scene, judge(scene), "driving")


def test_trouble_while_driving_overrules_a_good_lesson(run):
    scene = scene_of(run)
    fields = scene.log.records.copy()
    fields["flags"][1600:1700] |= records.BLOCKED
    fields["situation"][1600:1700] = 3
    verdict = judge(replace(scene, log=replace(scene.log, records=fields)))
    assert verdict.level == "not-ready"
    assert verdict.advice[0].startswith("Teach more in situation 2")


@pytest.mark.parametrize(
    ("options", "has_network"),
    [
        (("--preset", "ico", "--teach", 700), False),
        (("--preset", "gng", "--set", "observer.kind=gng", "--teach", 200), True),
        (("--preset", "wiki-srn", "--board", "pioneer", "--teach", 200), True),
        (("--teach", 1), True),
    ],
)
def test_other_learners(ravqbot, tmp_path, options, has_network):
    simulate(tmp_path / "run", "--drive", 0, *options)
    ravqbot("report", "run", "--out", "page")
    text = Path("page/report.html").read_text("utf-8")
    assert ('id="weights"' in text) == has_network
    assert "differs from the robot" not in text


def test_a_lost_block_is_owned_up_to(ravqbot, run):
    data = bytearray((run / "run.rvlog").read_bytes())
    data[data.index(formats.STEPS, 30000) + 100] ^= 1
    Path("hurt.rvlog").write_bytes(data)
    ravqbot("report", "hurt.rvlog", "--out", "page")
    text = Path("page/report.html").read_text("utf-8")
    assert "are lost" in text
    assert "differs from the robot" in text


def test_a_long_log_is_thinned_but_keeps_a_fault_of_one_step(run, monkeypatch):
    monkeypatch.setattr(page, "MAX_FRAMES", 100)
    scene = scene_of(run)
    fields = scene.log.records.copy()
    fields["readings"][1233, 0], fields["busy_100us"] = records.STUCK, 52
    scene = replace(scene, log=replace(scene.log, records=fields))
    stuck = next(event for event in charts.events(scene) if event["name"] == "Sonar left stuck")
    assert (stuck["first"], [band.start for band in stuck["bands"]]) == (1233, [616])
    text = page.run_page(scene, judge(scene), "long").decode()
    assert 'max="99"' in text
    assert "5.2 ms" in text


def test_the_animation_moves_and_nothing_is_overwritten(ravqbot, tmp_path):
    simulate(tmp_path / "run", "--teach", 20, "--drive", 0)
    ravqbot("report", "run", "--out", "page", "--gif")
    with Image.open("page/run.gif") as animation:
        first = np.array(animation.convert("RGB"))
        animation.seek(animation.n_frames - 1)
        assert (np.array(animation.convert("RGB")) != first)[40:].any()  # below the caption
    Path("page/report.html").write_text("mine")
    assert "--force" in ravqbot("report", "run", "--out", "page", status=1).stderr
    assert Path("page/report.html").read_text() == "mine"
