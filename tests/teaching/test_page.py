"""The teaching page in a real browser, with a simulated robot behind it."""

import json

import pytest

from ravqbot.board.page import teaching_page
from ravqbot.data.log import load_log
from ravqbot.hardware import PROFILES, load_profile
from ravqbot.learner import load_model
from ravqbot.offline.verify import verify
from ravqbot_shared.records import DRIVE, FULL, IDLE, LEARNED, PERSON, TEACH
from support.robots import robot, taught_model
from support.teaching import until

PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}


def sees(tab, selector, text):
    tab.locator(selector, has_text=text).first.wait_for()


def place(tab, forward, turn):
    box = tab.locator("#well").bounding_box()
    unit = box["width"] * 100 / 248
    return box["x"] + box["width"] / 2 - turn * unit, box["y"] + box["height"] / 2 - forward * unit


def motors(session):
    return session.pilot.guard.forward, session.pilot.guard.turn


def taught(session):
    return session.robot.learner.taught_steps[0]


def teach(tab, session, steps):
    tab.click("#teach")
    sees(tab, "#mode", "Teaching")
    goal = taught(session) + steps
    tab.keyboard.down("a")
    until(lambda: taught(session) >= goal)
    tab.keyboard.up("a")
    tab.click("#stop")
    sees(tab, "#mode", "Stopped")
    return taught(session)


@pytest.mark.parametrize("world", ["box", pytest.param("two-rooms", marks=pytest.mark.long)])
def test_a_lap_by_pointer_teaches_the_network_to_lap(start, open_tab, ravqbot, tmp_path, world):
    """The robot's time passes only as the page speaks, so a slow machine does not make a slow person."""
    chosen = robot("pico-5", "person.delay_s=0", teacher="person-stick", seed=3001)
    session, site = start(paced=False, chosen=chosen, world=world)
    tab, body, person = open_tab(site.url), session.robot.body, session.robot.person

    def advance():
        until(lambda: any(each._requests.qsize() for each in site.tabs))
        for _ in range(3):
            session.step(site)
        assert session.robot.steps < 4000

    def press(button, mode):
        while tab.is_disabled(button):
            advance()
        tab.click(button)
        while session.mode != mode:
            advance()

    press("#teach", TEACH)
    tab.mouse.move(*place(tab, 0, 0))
    tab.mouse.down()
    while not body.laps:
        person.decide(None)
        tab.mouse.move(*place(tab, person.forward / FULL, person.turn / FULL))
        advance()
    tab.mouse.up()
    assert 40 < int(tab.inner_text("#agreement").rstrip("%")) <= 100
    press("#drive", DRIVE)
    taught_steps = taught(session)
    while body.laps < 2:
        advance()
    sees(tab, "#score", "laps 2, collisions 0")
    session.close()
    log = load_log(tmp_path)
    assert log.flagged(PERSON).sum() == taught_steps == load_model(tmp_path).taught_steps
    assert verify(log).verified_steps == len(log) > taught_steps + 300
    ravqbot("report", tmp_path, "--out", "page")


@pytest.mark.parametrize("server", ["host", "robot"])
def test_keys_let_go_when_released_and_a_touch_corrects_the_network(start, open_tab, tmp_path, server):
    session, site = start(server, model=taught_model())
    tab = open_tab(site.url)
    sees(tab, "#hint", "let it drive")
    tab.keyboard.press("t")
    sees(tab, "#mode", "Teaching")
    for key, command in (("ArrowUp", "1.00, turn 0.00"), ("d", "0.50, turn -1.00"), ("x", "0.00, turn 0.00")):
        tab.keyboard.down(key)
        sees(tab, "#teacher", command)
    for key in ("ArrowUp", "d", "x"):
        tab.keyboard.up(key)
    sees(tab, "#teacher", "none")
    steps = session.robot.steps
    tab.mouse.move(*place(tab, 0.05, 0.05))
    tab.mouse.down()
    tab.wait_for_timeout(400)
    assert (session.robot.steps, motors(session)) == (steps, (0, 0))  # a thumb at rest in the middle teaches nothing
    tab.mouse.up()

    tab.keyboard.press("n")
    sees(tab, "#mode", "It is driving")
    before = taught(session)
    tab.mouse.move(*place(tab, 0, 1))
    tab.mouse.down()
    sees(tab, "#mode", "You are correcting it")
    assert motors(session) == (0, FULL)
    tab.mouse.up()
    sees(tab, "#mode", "It is driving")
    tab.keyboard.press("Space")
    sees(tab, "#mode", "Stopped")
    log = load_log(tmp_path)
    assert (log.flagged(LEARNED) & (log.modes == DRIVE)).sum() == taught(session) - before > 0
    assert not log.flagged(LEARNED)[-1] and verify(log).verified_steps == len(log)


def test_a_gamepad_steers_and_presses_the_buttons(start, open_tab):
    session, site = start()
    tab = open_tab(site.url)
    sees(tab, "#mode", "Stopped")

    def hold(axes, *buttons):
        pad = {"axes": axes, "buttons": [{"pressed": index in buttons} for index in range(4)]}
        tab.evaluate(f"navigator.getGamepads = () => [null, {json.dumps(pad)}]")

    hold([0, 0], 2)
    sees(tab, "#fault", "The model is untrained")
    hold([0.5, -1], 0)
    sees(tab, "#teacher", "1.00, turn -0.50")
    hold([0.05, 0.1])
    sees(tab, "#teacher", "none")
    hold([0, 0], 1)
    until(lambda: session.mode == IDLE)


def test_skills_are_added_chosen_renamed_and_removed_and_a_lesson_is_undone(start, open_tab, tmp_path):
    session, site = start(model=taught_model())
    tab = open_tab(site.url)
    tab.on("dialog", lambda dialog: dialog.accept("wall"))
    sees(tab, "#skill", "first")
    assert tab.is_disabled("#undo")
    first = teach(tab, session, 2)
    second = teach(tab, session, 2)
    tab.click("#undo")
    until(lambda: taught(session) == first)
    tab.click("#open-skills")
    for name, shown in (("<b>", "#skill-fault"), ("große Runde", "#skill")):
        tab.fill("#new-name", name)
        tab.keyboard.press("Enter")
        sees(tab, shown, name if shown == "#skill" else "up to 24 letters")
    assert taught(session) == 0
    tab.click("text=Close")
    other = teach(tab, session, 1)
    tab.click("#open-skills")
    tab.locator("#skill-list li", has_text="first").get_by_text("Rename").click()
    tab.click("#skill-list >> text=wall")
    sees(tab, "#skill", "wall")
    tab.click("#forget")
    until(lambda: taught(session) == 0 and load_model(tmp_path / "wall.rvq").taught_steps == 0)
    assert sorted(path.name for path in tmp_path.glob("*.rvq")) == ["große Runde.rvq", "model.rvq", "wall.rvq"]
    tab.locator("#skill-list li", has_text="große").get_by_text("Remove").click()
    until(lambda: tab.locator("#skill-list li").count() == 1)
    assert [load_model(path).taught_steps for path in sorted(tmp_path.glob("earlier/*.rvq"))] == [second, first, other]
    assert all(verify(log := load_log(path)).verified_steps == len(log) for path in tmp_path.rglob("*.rvlog"))


def test_it_fits_a_phone_either_way_and_a_second_finger_can_stop_it(start, open_tab):
    session, site = start(chosen=robot("xrp"))
    tab = open_tab(site.url, **PHONE)
    for width, height in ((1280, 720), (740, 340), (320, 568), (360, 640)):
        tab.set_viewport_size({"width": width, "height": height})
        assert tab.evaluate("[innerWidth, document.body.scrollWidth, document.body.scrollHeight]") == [width] * 2 + [
            height
        ]
        for name, least in (("#teach", 56), ("#drive", 56), ("#stop", 56), ("#undo", 44), ("#well", 140), ("#map", 60)):
            box = tab.locator(name).bounding_box()
            assert min(box["width"], box["height"]) >= least and box["y"] + box["height"] <= height, (name, width)
    tab.tap("#teach")
    screen, box = tab.context.new_cdp_session(tab), tab.locator("#stop").bounding_box()
    fingers = [dict(zip("xy", place(tab, 1, 0), strict=True), id=0), {"x": box["x"] + 20, "y": box["y"] + 20, "id": 1}]
    for kind, count, wanted in (("touchStart", 1, FULL), ("touchEnd", 0, 0), ("touchStart", 1, FULL)):
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers[:count]})
        until(lambda: motors(session) == (wanted, 0))  # noqa: B023 - called at once
    screen.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": fingers})
    until(lambda: session.mode == IDLE)


HIDE = """Object.defineProperty(document, "hidden", {value: true});
document.dispatchEvent(new Event("visibilitychange"))"""
MISHAPS = {
    "closed tab": lambda tab: tab.close(),
    "locked screen": lambda tab: tab.evaluate(HIDE),
    "lost link": lambda tab: tab.evaluate("WebSocket.prototype.send = () => {}; 0"),
    "lost focus": lambda tab: tab.evaluate("dispatchEvent(new Event('blur'))"),
    "lifted finger": lambda tab: tab.mouse.up(),
}


@pytest.mark.parametrize("mishap", MISHAPS)
def test_the_motors_stop_within_half_a_second(start, open_tab, mishap):
    session, site = start()
    tab = open_tab(site.url)
    tab.click("#teach")
    tab.mouse.move(*place(tab, 1, 0))
    tab.mouse.down()
    until(lambda: motors(session) == (FULL, 0))
    MISHAPS[mishap](tab)
    steps = session.robot.steps
    until(lambda: motors(session) == (0, 0))
    assert session.robot.steps - steps <= 4


@pytest.mark.parametrize("server", ["host", "robot"])
def test_one_person_steers_and_anyone_stops_it(start, open_tab, server):
    session, site = start(server)
    first = open_tab(site.url)
    first.click("#teach")
    first.keyboard.down("a")
    until(lambda: motors(session) == (0, FULL))
    second = open_tab(site.url, **PHONE)  # it loads while the robot moves
    sees(second, "#mode", "Somebody else is steering")
    assert second.is_disabled("#teach") and second.is_disabled("#open-skills")
    second.keyboard.down("w")
    second.wait_for_timeout(300)
    assert session.pilot.teacher_forward == 0
    second.click("#stop")
    sees(first, "#mode", "Stopped")
    second.click("#teach")
    sees(first, "#mode", "Somebody else is steering")


def test_it_shows_the_line_sensors(start, open_tab):
    tab = open_tab(start(chosen=robot("kitronik-arp", teacher="line-follow"), world="clover")[1].url)
    tab.locator("#ranges li", has_text="centre").filter(has_text="100%").wait_for()
    tab.click("#teach")
    tab.keyboard.down("w")
    sees(tab, "#teacher", "0.50, turn 0.00")
    sees(tab, "#situation", "line")
    sees(tab, "#fault", "It cannot see the line")


def test_a_sonars_name_stays_text(start, open_tab):
    name, profile = "</script><img src=x>", load_profile("pico-3")
    sonars = [profile.sonars[0].model_copy(update={"name": name}), *profile.sonars[1:]]
    tab = open_tab(start(chosen=robot(profile.model_copy(update={"sonars": sonars, "name": name})))[1].url)
    sees(tab, "#ranges", name)
    assert tab.locator("img").count() == 0 and name in tab.title()


def test_the_page_is_under_40_kb_for_every_profile():
    assert max(len(teaching_page(robot(path.stem))) for path in PROFILES.glob("*.toml")) < 40_000
