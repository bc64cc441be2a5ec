import numpy as np
import pytest

from ravqbot.data.tables import delimited, read_table
from ravqbot.errors import RavqbotError, UsageError

PLAIN = "1.5,0.25,left\n2.5,0.5,Go on\n5,0.75,left\n"
HEADED = "front,side,action\n" + PLAIN
RANGES = [[1.5, 0.25], [2.5, 0.5], [5, 0.75]]
EXPORT = (
    "step,time_s,mode,learned,left_mm,front_mm,max_range_mm,teacher_forward,teacher_turn,network_forward,note\n"
    "0,0.0,teach,1,450,1200,4000,0.5,-0.25,0.1,\n"
    '1,0.1,teach,0,460,1100,4000,-1.0,0.0,0.1,"stalled, backing"\n'
    "2,0.2,teach,1,,1000,4000,1.0,0.75,0.1,\n"
    "3,0.3,drive,0,480,900,4000,,,0.1,\n"
)


@pytest.fixture
def read(tmp_path):
    def read(text, max_range=5, purpose="train", **options):
        (tmp_path / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(tmp_path / "t.csv", max_range=max_range, purpose=purpose, **options)

    return read


def european(text):
    return text.replace(",", ";").replace(".", ",")


SAVED_AS = {
    "plain": lambda text: text,
    "semicolons": european,
    "tabs": lambda text: text.replace(",", "\t"),
    "tabs, decimal commas": lambda text: european(text).replace(";", "\t"),
    "spaces": lambda text: text.replace(",", "   ").replace("Go on", '"Go on"'),
    "spaces, decimal commas": lambda text: european(text).replace(";", " ").replace("Go on", '"Go on"'),
    "quoted decimal commas": lambda text: '"' + european(text).replace(";", '","').replace("\n", '"\n"')[:-1],
    "padded": lambda text: text.replace(",", " , "),
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "title": lambda text: "Run 3; in the lab\n\n" + text,
    "padded title": lambda text: "Sonar log,,\n,,\n" + text + ",,\n",
    "blank rows": lambda text: text.replace("\n", "\n \n"),
    "margins": lambda text: "".join(f",{line},\n" for line in text.splitlines()),
    "one trailing comma": lambda text: text.replace("on\n", "on,\n", 1).rstrip(),
    "comments": lambda text: "# 2 sonars\n" + text + "# end\n",
    "label case": lambda text: text[:-5] + " LEFT \n",
}


@pytest.mark.parametrize("text", [PLAIN, HEADED], ids=["bare", "headed"])
@pytest.mark.parametrize("way", SAVED_AS)
def test_every_way_of_saving_reads_the_same(read, way, text):
    table = read(SAVED_AS[way](text))
    assert table.ranges.tolist() == RANGES
    assert (table.labels, table.label_index.tolist()) == (["Go on", "left"], [1, 0, 1])
    assert table.names == (["front", "side"] if text == HEADED else ["2", "3"] if way == "margins" else ["1", "2"])


@pytest.mark.parametrize("row", [0, 1, 5000])
@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ("1,,left", "column 2: the cell is empty"),
        (",1,left", "column 1: the cell is empty"),
        ("1,far,left", "column 2: 'far' is not"),
        ("far,1,left", "column 1: 'far' is not"),
        ("ERR,ERR,left", "column 1: 'ERR' is not"),
        ("NaN,NaN,left", "column 1: 'NaN' is not"),
        ("1,1e99,left", "column 2: '1e99' is not"),
        ("1,-0.5,left", "column 2: the range is negative"),
        ("1,2,", "column 3: the label is missing"),
        ("1,2", "column 3: expected 3 cells but found 2"),
        ("1,2,3,left", "column 4: expected 3 cells but found 4"),
        ('1,2,"left', "a quotation mark"),
    ],
)
def test_a_bad_cell_is_named_by_line_and_column(read, row, bad, message):
    good = "1.5,2.5,left\n"
    with pytest.raises(RavqbotError, match=f"line {row + 2}[,:] {message}"):
        read("\n" + good * row + bad + "\n" + good * 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows of numbers"),
        ("front,side\n", "no rows of numbers"),
        (HEADED.encode("utf-16"), "not UTF-8"),
        ("1," * 6000, "10,000 characters"),
        ("1," * 32 + "left\n", "limit is 31"),
        ("".join(f"1,2,label{n}\n" for n in range(17)), "line 17.*limit of 16"),
        ("1,5;2,5;a\n1.234;2,5;a\n", "line 2, column 1.*decimal mark"),
        ("room,front,action\nhall,1,a\n", r"line 2, column 1 \(room\).*--columns"),
        ("a,b,c,action\n1,2,3 cm,left\n", "line 2, column 3.*plain number"),
        ("1,2,3\n", "--targets N.*--label"),
    ],
)
def test_refusals_say_why(read, text, message):
    with pytest.raises(RavqbotError, match=message):
        read(text)


def test_the_row_limit(read, monkeypatch):
    monkeypatch.setattr(delimited, "MAX_ROWS", 2)
    with pytest.raises(RavqbotError, match="limit of 2 rows"):
        read(PLAIN)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("a,b,c,label\nm,m,m,\n", ["a", "b", "c"]),
        ("# a,b,c,label\n", ["a", "b", "c"]),
        ("-45,0,45,Label\n", ["-45", "0", "45"]),
        ("0,1,2,3\n", ["0", "1", "2"]),
    ],
)
def test_unusual_headers(read, header, names):
    table = read(header + "1.5,2,3,left\n" * 2)
    assert (table.names, len(table.ranges)) == (names, 2)


def test_row_numbers_and_clocks_are_not_ranges(read):
    assert read(",Time,front,action\n0,0.1,2.5,a\n1,0.2,1.5,b\n").names == ["front"]


def test_a_label_is_found_by_its_heading_and_notes_are_ignored(read):
    table = read("Action,front,Remarks\nleft,1.5,\nright,2.5,near the door\n")
    assert (table.names, table.labels) == (["front"], ["left", "right"])


def test_targets_and_picked_columns(read):
    text = "a,b,c,code,turn\n1,2,3,2,-0.5\n4,5,1,1,0.5\n1,1,1,2.0,0\n"
    table = read(text, targets=2)
    assert (table.names, table.target_names, table.labels) == (["a", "b", "c"], ["code", "turn"], None)
    assert table.targets.tolist() == [[2, -0.5], [1, 0.5], [2, 0]]
    table = read(text, columns="C, 1-2", label="4")
    assert (table.names, table.ranges[0].tolist()) == (["c", "a", "b"], [3, 1, 2])
    assert (table.labels, table.label_index.tolist()) == (["1", "2"], [1, 0, 1])
    for options, message in [
        ({"label": "cod"}, "Did you mean 'code'"),
        ({"columns": "1-5", "targets": 1}, "used twice"),
        ({"targets": 5}, "no column left"),
        ({"label": "code", "targets": 1}, "does not apply"),
    ]:
        with pytest.raises(UsageError, match=message):
            read(text, **options)


def test_predict_needs_only_the_ranges(read):
    model = {"purpose": "predict", "expect_names": ["front", "side"]}
    for text in ["1,2\n", "1,2,left\n", "1,2,\n3,4,left\n", "note,SIDE,x,front\nhello,2,9,1\n"]:
        assert read(text, **model).ranges[0].tolist() == [1, 2]
    assert read("1,2\n", targets=2, **model).targets is None
    assert read("1,2,-1,1\n", targets=2, **model).targets.tolist() == [[-1, 1]]
    for text in ["1\n", "1,2,3\n", "1,2,3,left\n", "side,ahead\n1,2\n"]:
        with pytest.raises(RavqbotError, match="the model takes"):
            read(text, targets=2, **model)


def test_categorize_takes_every_numeric_column(read):
    table = read("when,a,b,place\n10:00,1,2,hall\n", purpose="categorize")
    assert (table.names, table.labels) == (["a", "b"], ["hall"])
    assert read("0.5 " * 64, purpose="categorize").ranges.shape == (1, 64)


def test_units_that_contradict_the_maximum_range(read):
    metres = np.random.default_rng(1).uniform(0.3, 5.5, (100, 4))

    def check(values, max_range, style="{:.3f}"):
        text = "\n".join(";".join(map(style.format, row)) for row in values)
        return read(text, max_range=max_range, purpose="categorize").ranges

    assert check(metres, 5).max() > 5
    assert check(np.where([0, 1, 1, 1], 9999, metres), 5).max() == 9999
    assert check(metres * 1000, 5000).max() > 5000
    for values, max_range, message in [
        (metres * 1000, 5, "far above"),
        (metres * 100, 5, "far above"),
        (metres, 5000, "far below"),
        (metres, 500, "far below"),
        (metres * [1, 1000, 1, 1], 5, "column 2 runs from"),
    ]:
        with pytest.raises(RavqbotError, match=message):
            check(values, max_range)
    with pytest.raises(RavqbotError, match="thousands separator"):
        check((metres * 1000).round(), 5000, "{:,.0f}")
    assert read(PLAIN.replace("1.5", "-1.5"), max_range=None).ranges[0, 0] == -1.5


@pytest.mark.parametrize("save", [str, european, str.upper, SAVED_AS["windows"]])
def test_our_export_needs_no_options(read, save):
    table = read(save(EXPORT), max_range=None)
    assert (table.from_export, table.max_range) == (True, 4000)
    assert table.ranges.tolist() == [[450, 1200], [4000, 1000]]
    assert table.targets.tolist() == [[0.5, -0.25], [1, 0.75]]
    assert read(save(EXPORT), max_range=None, purpose="categorize").ranges.shape == (4, 2)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("teach,1", "teach,0", "learned = 1"), ("0.75", "", "line 4.*teacher_turn"), ("900,4", "900,5", "line 5")],
)
def test_a_damaged_export_is_refused(read, old, new, message):
    with pytest.raises(RavqbotError, match=message):
        read(EXPORT.replace(old, new), max_range=None)


def test_the_uci_recording(test_data):
    path = test_data / "data/uci_wall_following/sensor_readings_24.data"
    table = read_table(path, max_range=5, purpose="train")
    assert table.ranges.shape == (5456, 24)
    counts = dict(zip(table.labels, np.bincount(table.label_index), strict=True))
    assert list(counts.values()) == [2205, 2097, 328, 826]
    assert list(counts) == ["Move-Forward", "Sharp-Right-Turn", "Slight-Left-Turn", "Slight-Right-Turn"]


@pytest.mark.parametrize(
    ("clock", "left_out"),
    [
        (lambda row: 1_700_000_000_000 + 50 * row + row % 3, True),
        (lambda row: row // 10, True),
        (lambda row: row % 200, True),
        (lambda row: f"2026-05-01 10:{row // 60:02}:{row % 60:02}", True),
        (lambda row: abs(row - 250), False),
    ],
)
def test_a_clock_is_known_by_its_values(read, clock, left_out):
    text = "t,front,action\n" + "".join(f"{clock(row)},{row * 37 % 11},{'ab'[row % 2]}\n" for row in range(300))
    table = read(text, max_range=None)
    assert table.names == ["t", "front"][left_out:] and ("t (a clock)" in table.decided) == left_out


def test_the_serial_monitors_times_are_passed_over(read):
    assert read("".join(f"12:00:00.045 -> {line}\n" for line in PLAIN.splitlines())).ranges.tolist() == RANGES


def test_named_targets_stand_anywhere(read):
    table = read("a,L,b,R,event\n1,2,3,4,go\n5,6,7,8,stop\n", max_range=None, targets="l,4")
    assert (table.names, table.targets.tolist()) == (["a", "b"], [[2, 4], [6, 8]])
    assert table.decided.endswith("inputs a, b; targets L, R; left out event (words).")


@pytest.mark.parametrize(("code", "option"), [("0", "0"), ("-1", "-1"), ("9999", "9999"), ("inf", "inf"), ("", "nan")])
def test_a_code_for_no_echo_is_far_also_within_a_sector(read, code, option):
    text = f"1,2,3,4,a\n{code},2,{code},{code},b\n"
    assert read(text, no_echo=option).ranges[1].tolist() == [5, 2, 5, 5]
    assert read(text, no_echo=option, max_range=None, sectors=2).ranges.tolist() == [[1, 3], [2, 3]]


@pytest.mark.parametrize("end", ["1,2,le", "1,"])
def test_a_last_line_that_was_cut_short_is_left_out(read, capsys, end):
    table = read(PLAIN + end)
    assert (table.ranges.tolist(), table.labels) == (RANGES, ["Go on", "left"])
    assert "line 4 is cut short" in capsys.readouterr().err
