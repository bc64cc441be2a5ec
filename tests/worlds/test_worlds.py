import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from ravqbot.errors import UsageError
from ravqbot.worlds import FOLDER, load_world

BUILT_IN = sorted(path.stem for path in FOLDER.glob("*.toml"))
TRACKS = ["clover", "peanut"]


def clearance_m(points, walls):
    """The distance from each point to each wall."""
    starts, along = walls[:, :2], walls[:, 2:] - walls[:, :2]
    offsets = np.reshape(points, (-1, 1, 2)) - starts
    share = np.clip((offsets * along).sum(axis=2) / (along**2).sum(axis=1), 0, 1)
    return np.linalg.norm(offsets - share[..., None] * along, axis=2)


def is_closed(walls):
    return sorted(wall[:2] for wall in walls) == sorted(wall[2:] for wall in walls)


@pytest.mark.parametrize("name", TRACKS)
def test_a_built_in_track_is_closed_and_clear_of_the_walls(name):
    world = load_world(name)
    (line,) = world.lines
    assert line[0] == line[-1] == world.start[:2] and set(world.checkpoints) <= set(line) and is_closed(world.walls)
    assert clearance_m(line, np.array(world.walls)).min() > 0.6


@pytest.mark.parametrize("name", sorted(set(BUILT_IN) - set(TRACKS)))
def test_a_built_in_world_is_closed_and_starts_beside_a_wall(name):
    world = load_world(name)
    walls = np.array(world.walls)
    assert is_closed(world.walls)
    x, y, heading = world.start
    gap = clearance_m([x, y], walls).min()
    assert 0.45 < gap < 0.75
    left = np.radians(heading + 90)
    assert clearance_m([x + gap * np.cos(left), y + gap * np.sin(left)], walls).min() < 0.05
    assert clearance_m(world.checkpoints, walls).min() > 0.4
    assert np.hypot(*np.subtract(world.checkpoints[-1], [x, y])) < 0.75


@pytest.mark.parametrize("name", BUILT_IN)
def test_obstacles_leave_a_lane_along_the_outer_wall(name):
    world = load_world(name)
    outer = 1 + [wall[2:] for wall in world.walls].index(world.walls[0][:2])
    walls = np.array(world.walls)
    assert (clearance_m(walls[outer:, :2], walls[:outer]) >= 1.3).all()
    assert (clearance_m(walls[:outer, :2], walls[outer:]) >= 1.3).all()


def from_picture(folder, image, name="plan.png", extra="", start="[1, 1, 0]"):
    image.save(folder / name)
    (folder / "plan.toml").write_text(f'bitmap = "{name}"\nresolution_m = 0.05\nstart = {start}\n{extra}')
    return load_world(folder / "plan.toml")


def room():
    """5 x 4 m, with a block in the top right corner."""
    image = Image.new("L", (100, 80), "white")
    ImageDraw.Draw(image).rectangle([0, 0, 99, 79], outline="black", width=2)
    ImageDraw.Draw(image).rectangle([60, 0, 99, 29], fill="black")
    return image


ROOM_CORNERS = {(0.1, 0.1), (0.1, 3.9), (3.0, 3.9), (3.0, 2.5), (4.9, 2.5), (4.9, 0.1)}


@pytest.mark.parametrize(
    ("name", "mode"), [("a.png", "P"), ("a.pnm", "RGB"), ("a.pbm", "1"), ("a.png", "I;16"), ("a.jpg", "L")]
)
def test_a_bitmap_gives_exact_corners_with_y_up(tmp_path, name, mode):
    world = from_picture(tmp_path, room().convert(mode), name)
    assert len(world.walls) == 6
    assert {wall[:2] for wall in world.walls} == ROOM_CORNERS


def test_transparent_pixels_are_floor(tmp_path):
    image = Image.new("RGBA", (100, 80), "black")
    image.putalpha(ImageOps.invert(room()))
    assert {wall[:2] for wall in from_picture(tmp_path, image).walls} == ROOM_CORNERS


def test_white_on_black_is_refused_until_inverted(tmp_path):
    with pytest.raises(UsageError, match="invert = true"):
        from_picture(tmp_path, ImageOps.invert(room()))
    world = from_picture(tmp_path, ImageOps.invert(room()), extra="invert = true\nwalls = [[2, 2, 2, 3]]")
    assert {wall[:2] for wall in world.walls} == ROOM_CORNERS | {(2, 2)}


@pytest.mark.parametrize("rise", [7, 23, 45, 60])
def test_a_thin_diagonal_becomes_a_slanted_wall_with_no_gaps(tmp_path, rise):
    image = Image.new("L", (100, 80), "white")
    ImageDraw.Draw(image).line([30, 70, 90, 70 - rise], fill="black")
    world = from_picture(tmp_path, image)
    assert is_closed(world.walls)
    runs = [(x2 - x1, y2 - y1) for x1, y1, x2, y2 in world.walls if 0 < x1 < 5]
    slanted = [(dx, dy) for dx, dy in runs if np.hypot(dx, dy) > 0.2]
    assert len(runs) <= 6
    assert sum(abs(dx) for dx, _ in slanted) == pytest.approx(6, abs=0.3)
    for dx, dy in slanted:
        assert np.degrees(np.arctan(dy / dx)) == pytest.approx(np.degrees(np.arctan(rise / 60)), abs=2)


def test_unusable_bitmaps_are_refused(tmp_path):
    with pytest.raises(UsageError, match="covers 5 x 4 m"):
        from_picture(tmp_path, room(), start="[6, 1, 0]")
    with pytest.raises(UsageError, match="one shade"):
        from_picture(tmp_path, Image.new("L", (50, 50)))
    with pytest.raises(UsageError, match="limit of 16,777,216 pixels"):
        from_picture(tmp_path, Image.new("1", (4097, 4096)))
    speckle = np.random.default_rng(1).random((800, 800)) < 0.5
    speckle[-30:] = True
    with pytest.raises(UsageError, match="speckle"):
        from_picture(tmp_path, Image.fromarray(speckle))
    (tmp_path / "plan.png").write_text("not a picture")
    with pytest.raises(UsageError, match="Cannot use the bitmap"):
        load_world(tmp_path / "plan.toml")


def ros_map(folder, more="origin: [-10, -10, 0]\nfree_thresh: 0.25", image="/home/robot/maps/room.pgm"):
    """The room, 1 m to the right of the map's origin, on a canvas of unmapped grey."""
    canvas = Image.new("L", (400, 400), 205)
    canvas.paste(room().point(lambda shade: min(shade, 254)), (220, 120))
    canvas.save(folder / "room.pgm")
    (folder / "room.yaml").write_text(f"image: {image}\nresolution: 0.050000\nnegate: 0\n{more}\n")
    return folder / "room.yaml"


@pytest.mark.parametrize("suffix", [".yaml", ".pgm"])
def test_a_ros_map_loads_as_it_is_with_a_start_on_open_floor(tmp_path, suffix):
    world = load_world(ros_map(tmp_path).with_suffix(suffix))
    assert {wall[:2] for wall in world.walls} == {(round(x + 1, 6), y) for x, y in ROOM_CORNERS}
    assert clearance_m(world.start[:2], np.array(world.walls)).min() > 0.55 and 1 < world.start[0] < 2


def test_a_ros_map_is_turned_by_its_origin(tmp_path):
    world = load_world(ros_map(tmp_path, f"origin: [0, 0, {np.pi / 2}]"))
    assert {wall[:2] for wall in world.walls} == {(round(-10 - y, 6), round(11 + x, 6)) for x, y in ROOM_CORNERS}


@pytest.mark.parametrize("keys", ['bitmap = "room.yaml"', 'bitmap = "room.pgm"\nresolution_m = 0.05'])
def test_a_start_in_the_unmapped_grey_is_refused(tmp_path, keys):
    ros_map(tmp_path)
    (tmp_path / "w.toml").write_text(f"{keys}\nstart = [0.5, 0.5, 0]")
    with pytest.raises(UsageError, match="unmapped grey"):
        load_world(tmp_path / "w.toml")


def test_a_picture_alone_is_asked_for_its_scale(tmp_path):
    room().save(tmp_path / "plan.png")
    with pytest.raises(UsageError, match="resolution_m"):
        load_world(tmp_path / "plan.png")


def test_boxes_and_legs_become_closed_walls(tmp_path):
    (tmp_path / "w.toml").write_text("start = [1, 1, 0]\nboxes = [[0, 0, 4, 3]]\nlegs = [[2, 2, 0.03]]")
    walls = load_world(tmp_path / "w.toml").walls
    assert is_closed(walls) and {wall[:2] for wall in walls[:4]} == {(0, 0), (0, 3), (4, 3), (4, 0)}
    assert clearance_m([2, 2], np.array(walls[4:])) == pytest.approx(0.03, abs=0.002)
