import json
import re
import zlib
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
from ravqbot.report.driving import episodes
from ravqbot.report.names import colour
from ravqbot.report.scene import Scene
from ravqbot.report.verdict import judge
from ravqbot.sim.plots import DRIVE_COLOUR, TEACH_COLOUR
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


@pytest.fixture(scope="module")
def good_page(run):
    CliRunner().invoke(cli, ["report", str(run), "--out", str(run.parent / "page")], catch_exceptions=False)
    return run.parent / "page/report.html"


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


def picture(tab):
    return tab.evaluate("canvas.toDataURL()")


def step_of(tab):
    return int(tab.inner_text("#step").split(",")[0])


def test_the_player(good_page, run, visit):
    tab, log = visit(good_page), load_log(run)
    assert tab.inner_text("#verdict h2") == "Ready to drive"
    sections = tab.eval_on_selector_all("section", "all => all.map(section => section.id)")
    assert " ".join(sections) == "verdict playback situations balance error scatter weights distances words"
    assert MARKUP in tab.inner_text("#weights")

    before = picture(tab)
    tab.fill("#slider", "1700")
    forward, turn = log.commands("network")[1700] / records.FULL
    assert picture(tab) != before
    assert tab.inner_text("#step") == "1700, at 170.0 s"
    assert tab.inner_text("#network") == f"{forward:.2f}, turn {turn:.2f}"
    assert tab.inner_text("#teacher") == "none"
    ranges = ["far" if mm == records.NO_ECHO else f"{(mm + 5) // 10 / 100:.2f} m" for mm in log.ranges[1700].tolist()]
    assert tab.locator("#ranges b").all_inner_texts() == ranges

    for button, step in (("#on", 1701), ("#back", 1700)):
        tab.click(button)
        assert step_of(tab) == step
    tab.click("#playback h2")
    for key, step in (
        ("ArrowLeft", 1699),
        ("Shift+ArrowRight", 1709),
        ("End", 1999),
        ("ArrowRight", 1999),
        ("Home", 0),
    ):
        tab.keyboard.press(key)
        assert step_of(tab) == step

    # The slider and the timeline give the same step for the same place.
    tab.locator("#timeline").scroll_into_view_if_needed()
    slider, strip = (tab.locator(name).first.bounding_box() for name in ("#slider", ".strip"))
    for box, share in product((slider, strip), (0.05, 0.9)):
        tab.mouse.click(strip["x"] + share * strip["width"], box["y"] + box["height"] / 2)
        assert step_of(tab) == pytest.approx(share * 1999, abs=8)

    tab.select_option("#speed", "25")
    tab.click("#playback h2")
    tab.keyboard.press("Space")
    tab.locator("#step", has_text="1999").wait_for()
    assert tab.inner_text("#play") == "Play"


def test_an_event_is_a_click_away_and_shows_what_the_motors_got(ravqbot, visit, tmp_path):
    simulate(tmp_path / "run", "--board", "pico-3", "--teacher", "bounce", "--teach", 600, "--drive", 0)
    ravqbot("report", "run", "--out", "page")
    tab, log = visit("page/report.html"), load_log(tmp_path / "run")
    first, *_, last = episodes(log.flagged(records.BLOCKED)).tolist()
    tab.click("#next-event")
    assert (step_of(tab), tab.inner_text("#driver")) == (first, "guard")
    assert "turned it away" in tab.inner_text("#event")
    forward, turn = log.commands("motor")[first] / records.FULL
    assert tab.inner_text("#teacher") != tab.inner_text("#motor") == f"{forward:.2f}, turn {turn:.2f}"

    row = tab.locator(".event", has_text="turned it away").locator(".strip")
    row.click(position={"x": row.bounding_box()["width"] - 4, "y": 5})
    assert step_of(tab) == last
    x, y = tab.evaluate(
        "([x, y]) => [0, 1].map((i) => floor.view[3 * i] * [x, y][i] + floor.view[4 + i])",
        log.poses[first, :2].tolist(),
    )
    tab.click("#map", position={"x": x, "y": y})
    assert log.flagged(records.BLOCKED)[step_of(tab)]
    assert np.linalg.norm(log.poses[step_of(tab), :2] - log.poses[first, :2]) < 0.05


def test_a_situation_leads_to_its_places(good_page, run, visit):
    tab = visit(good_page)
    card = tab.locator("[data-field=situation]", has_text="corner on the left").first
    first = int(np.argmax(load_log(run).winners("situation") == int(card.get_attribute("data-number"))))
    card.click()
    assert step_of(tab) == first
    assert "corner" in tab.inner_text("#situation")
    only = picture(tab)
    tab.click("#show-all")
    assert picture(tab) != only


def test_it_prints_on_white_with_its_bars_even_from_the_dark_theme(good_page, visit):
    tab = visit(good_page)
    paper, on_white = "getComputedStyle(document.body).backgroundColor", picture(tab)
    tab.emulate_media(color_scheme="dark")
    tab.wait_for_function("(before) => canvas.toDataURL() !== before", arg=on_white)
    assert tab.evaluate(paper) == "rgb(20, 24, 29)"

    # Like a browser's own dialog, this leaves out backgrounds unless the page insists.
    streams = re.findall(rb"stream\n(x.*?)\nendstream", tab.pdf(print_background=False), re.S)
    drawn = b"".join(map(zlib.decompress, streams))
    fills = {
        tuple(round(255 * float(level)) for level in fill.split()) for fill in re.findall(rb"((?:[\d.]+ ){3})rg", drawn)
    }
    assert (0x8D, 0x97, 0xA1) in fills  # behind the white, positive weights
    assert (0x9A, 0xA5, 0xAE) in fills and (20, 24, 29) not in fills

    tab.emulate_media(media="print")
    assert tab.evaluate(paper) == "rgb(255, 255, 255)"
    assert tab.eval_on_selector(".bar i", "bar => getComputedStyle(bar).printColorAdjust") == "exact"
    assert not tab.is_visible("#play")


def test_many_situations_have_their_own_names_and_colours_and_all_fit(ravqbot, visit, tmp_path):
    simulate(tmp_path / "run", "--drive", 0, "--set", "observer.max_models=40", "--set", "observer.delta=0.06")
    ravqbot("report", "run", "--out", "page")
    scene, tab = scene_of(tmp_path / "run"), visit("page/report.html")
    count = len(scene.situations)
    assert len({each.name for each in scene.situations}) == count > 16
    assert len({each.name for each in scene.kinds}) == len(scene.kinds)
    assert len({*map(colour, range(254)), TEACH_COLOUR, DRIVE_COLOUR}) == 256
    assert tab.locator(".distances rect").count() == count**2
    corner = tab.locator(".distances rect").last.bounding_box()
    assert corner["x"] + corner["width"] <= 360


@pytest.mark.parametrize(("lost", "level"), [((), "ready"), ((formats.STATE,), "unknown")])
def test_a_log_with_no_pose_and_perhaps_no_header(ravqbot, run, visit, tmp_path, lost, level):
    log = rewrite(run / "run.rvlog", tmp_path / "0001.rvlog", (chunks.WORLD, chunks.POSES, *lost))
    assert json.loads(ravqbot("report", log, "--out", "page", "--json").stdout)["verdict"]["level"] == level
    tab = visit("page/report.html")
    before = picture(tab)
    tab.fill("#slider", "900")
    tab.click("#map")
    tab.click("#on")
    assert picture(tab) != before
    assert step_of(tab) == 901
    assert ("no map" in tab.inner_text("#verdict")) == (not lost)
    tab.locator(".card").first.click()
    assert tab.inner_text("#situation").startswith("0: ")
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
    assert f"Best: “{MARKUP}”. Clearly worse: “none”." in tab.inner_text("section")

    (tmp_path / "summary.json").write_text(json.dumps({"title": "t", "metric": "mean error", "rows": rows}))
    ravqbot("report", tmp_path, "--out", "page", "--force")
    assert f"Best: “none”. Clearly worse: “{MARKUP}”." in visit("page/report.html").inner_text("section")

    (tmp_path / "summary.json").write_text('{"title": "t", "metric": "laps", "rows": []}')
    assert "not a comparison's summary" in ravqbot("report", tmp_path, status=1).stderr


def test_the_rerun_ends_with_the_saved_model_and_an_evener_stream(run):
    scene = scene_of(run)
    assert scene.rebuilt.exact
    assert scene.rebuilt.model.state == load_model(run).state
    commonest = max(charts.balance(scene, "category"), key=lambda row: row["shown"])
    assert commonest["name"] == "going straight"
    assert commonest["rehearsed"] < commonest["shown"] - 0.15


def test_with_no_governor_the_streams_are_the_same(tmp_path):
    simulate(tmp_path, "--teach", 300, "--drive", 0, "--set", "governor.kind=none")
    rows = charts.balance(scene_of(tmp_path), "category")
    assert len(rows) > 1
    assert [row["rehearsed"] for row in rows] == pytest.approx([row["shown"] for row in rows])


@pytest.mark.parametrize("board", ["pico-5", "xrp"])
def test_each_thing_has_one_count(tmp_path, board):
    outcome = simulate(tmp_path, "--board", board, "--teach", 1000, "--drive", 0)["teach"]
    scene = scene_of(tmp_path)
    for field, categories in (("situation", scene.situations), ("category", scene.kinds)):
        rows = charts.balance(scene, field)
        assert [row["steps"] for row in rows if row["category"]] == [
            c.taught_steps for c in categories if c.taught_steps
        ]
        assert sum(row["steps"] for row in rows) == scene.rebuilt.model.taught_steps
        assert sum(row["rehearsed"] for row in rows if row["steps"]) == pytest.approx(1)
    assert scene.collided.sum() == outcome["collisions"]
    assert (outcome["collisions"] > 0) == (board == "xrp")


def test_a_folder_of_logs_gives_a_page_for_each_model(ravqbot, visit, tmp_path):
    (tmp_path / "sitting/earlier").mkdir(parents=True)
    runs = {
        "earlier/0001": ("--teach", 100, "--drive", 0, "--seed", 5),
        "0002": ("--teach", 700, "--drive", 0),
        "0003": ("--teach", 500, "--drive", 0, "--model", tmp_path / "0002"),
        "0004": ("--teach", 0, "--drive", 400, "--model", tmp_path / "0003"),
    }
    for name, options in runs.items():
        simulate(tmp_path / name, *options)
        (tmp_path / name / "run.rvlog").rename(tmp_path / f"sitting/{name}.rvlog")
    Path("sitting/0005.rvlog").write_bytes(b"cut")
    assert "0005.rvlog" in ravqbot("report", "sitting", "--out", "page").stderr
    tab = visit("page/report.html")
    assert tab.inner_text("h1") == "sitting: 0002.rvlog to 0004.rvlog"
    assert "1,200 steps taught, 400 driven alone" in tab.inner_text("header")
    assert "differs" not in tab.inner_text("#verdict")
    tab.click("nav a:has-text('0001')")
    assert "100 steps taught" in tab.inner_text("header")


def test_a_replay_has_a_confusion_matrix_and_a_learning_curve(ravqbot, visit):
    ranges = np.random.default_rng(1).uniform(0.1, 2, (600, 2))
    labels = np.where(ranges[:, 0] < 0.7, "<img>", "go")
    for name, rows in (("lesson.csv", slice(500)), ("test.csv", slice(500, None))):
        lines = [f"{a:.2f},{b:.2f},{label}" for (a, b), label in zip(ranges[rows], labels[rows], strict=True)]
        Path(name).write_text("\n".join(["front,left,action", *lines, ""]))
    scored = json.loads(ravqbot("replay", "lesson.csv", "--test", "test.csv", "--out", "model", "--json").stdout)
    ravqbot("report", "model", "--out", "page")
    tab = visit("page/report.html")
    assert f"{scored['balanced_accuracy']:.1%}" in tab.inner_text("#verdict h2")
    counts = np.array(tab.locator(".confusion td[class]").all_inner_texts(), int).reshape(2, 2)
    for index, name in enumerate(tab.locator(".confusion th[scope=row]").all_inner_texts()):
        assert counts[index].sum() == (labels[500:] == name).sum()
        assert counts[index, index] / counts[index].sum() == pytest.approx(scored["accuracy_by_label"][name])
    heights = [float(point.split(",")[1]) for point in tab.get_attribute("#learning polyline", "points").split()]
    assert heights[0] > heights[-1] + 10  # measured from the top

    Path("model/scores.json").write_text("{}")
    assert "not a replay's scores" in ravqbot("report", "model", status=1).stderr
    Path("model/scores.json").unlink()
    assert "replay` again" in ravqbot("report", "model", status=1).stderr


def test_a_replay_of_a_log_is_scored_by_its_error(ravqbot, run, visit):
    error = json.loads(ravqbot("replay", run, "--out", "model", "--json").stdout)["mean_error"]
    ravqbot("report", "model", "--out", "page")
    tab = visit("page/report.html")
    assert tab.inner_text("#verdict h2") == f"Mean error: {error:.3g}"
    assert tab.locator("#scatter h3").all_inner_texts() == ["forward", "turn"]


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
    assert (stuck["spans"].tolist(), [band.start for band in stuck["bands"]]) == ([[1233, 1233]], [616])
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
