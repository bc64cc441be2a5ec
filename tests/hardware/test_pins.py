import pytest

from ravqbot.errors import UsageError
from ravqbot.hardware import PROFILES, Profile, chip_of, load_profile
from ravqbot.hardware.pins import check_pins

BUILT_IN = sorted(path.stem for path in PROFILES.glob("*.toml"))


def edited(board, **sections):
    return Profile.model_validate(load_profile(board).model_dump() | sections)


def motors(left, right, scheme="two-pwm"):
    return {"motors": {"scheme": scheme, "left": {"pins": left}, "right": {"pins": right}}}


def sonar(trigger, echo):
    return {"sonars": [{"name": "front", "x_m": 0, "y_m": 0, "heading_deg": 0, "trigger": trigger, "echo": echo}]}


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_profiles_load_and_say_what_is_unverified(name):
    profile = load_profile(name)
    assert profile.description and profile.unverified
    assert (profile.teacher == "bounce") == (len(profile.sonars) == 1)
    body = profile.body
    assert body.top_speed_m_s + body.top_turn_rad_s * body.track_m / 2 <= body.wheel_speed_m_s


@pytest.mark.parametrize(
    ("board", "sections", "message"),
    [
        ("pico-5", {"button": {"pin": 16}}, "GPIO 16 is both motors.left and button.pin"),
        ("pico-5", sonar(2, 16), "GPIO 16 is both the echo of sonar 'front' and motors.left"),
        ("pico-5", motors([16, 16], [18, 19]), "GPIO 16 is both motors.left and motors.left"),
        ("pololu-3pi", {"button": {"pin": 25}}, "GPIO 25 is both button.pin and led.pin"),
        ("pico-5", {"button": {"pin": 25}}, 'a Pico needs for "LED"'),
        ("pico-5", {"led": {"pin": "LED", "kind": "neopixel"}}, "give a GPIO number"),
        ("pico-5", {"encoders": {"left": 20, "right": 30}}, "encoders.right is GPIO 30, which does not exist"),
        ("pico-5", motors([16, 17], [0, 19]), "GPIO 16 .* and GPIO 0 .* share a PWM channel"),
        ("xrp", motors([34, 35], [42, 32]), "GPIO 34 .* and GPIO 42 .* share a PWM channel"),
        ("pico-5", {"battery": {"pin": 22, "min_reading": 1}}, "no ADC, so choose from 26, 27, 28, 29"),
        ("xrp", {"battery": {"pin": 26, "min_reading": 1}}, "no ADC, so choose from 40"),
        ("pico-5", {"uart": {"id": 1, "tx": 0, "rx": 21}}, "uart.tx is GPIO 0.* from 4, 8, 20, 24"),
        ("pico-5", {"uart": {"id": 0, "tx": 1, "rx": 0}}, "uart.rx is GPIO 0.* from 1, 13, 17, 29"),
        ("pico-5", {"uart": {"id": 2, "tx": 0, "rx": 1}}, "uart.id is 2"),
        ("esp32-3", {"uart": {"id": 0, "tx": 17, "rx": 16}}, "uart.id is 0"),
        ("esp32-3", {"led": {"pin": "LED"}}, "give a GPIO number"),
        ("esp32-3", {"button": {"pin": 24}}, "does not exist"),
        ("esp32-3", {"button": {"pin": 6}}, "serves the flash"),
        ("esp32-3", {"button": {"pin": 3}}, "serves the REPL"),
        ("esp32-3", {"button": {"pin": 39}}, "has no pull resistor"),
        ("esp32-3", sonar(39, 13), "is input only"),
        ("esp32s3-3", {"button": {"pin": 19}}, "serves USB"),
        ("esp32s3-3", {"button": {"pin": 30}}, "serves the flash"),
    ],
)
def test_impossible_pins_are_refused(board, sections, message):
    with pytest.raises(UsageError, match=message):
        check_pins(edited(board, **sections))


@pytest.mark.parametrize(
    ("board", "sections"),
    [
        ("pico-5", motors([0, 17], [16, 19], "dir-pwm")),  # direction pins take no PWM channel
        ("xrp", motors([34, 35], [2, 3])),
        ("pico-5", {"uart": {"id": 1, "tx": 20, "rx": 21}}),
        ("esp32-3", {"uart": {"id": 2, "tx": 22, "rx": 39}}),
        ("esp32-3", {"battery": {"pin": 39, "min_reading": 1}}),
    ],
)
def test_workable_pins_pass(board, sections):
    assert check_pins(edited(board, **sections)) is None


def test_loading_a_file_reports_every_clash(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text((PROFILES / "pico-5.toml").read_text().replace("[16, 17]", "[2, 40]"))
    with pytest.raises(UsageError, match=r"pins of mine .*GPIO 40.*GPIO 2 is both"):
        load_profile(path)


@pytest.mark.parametrize(
    ("machine", "family"),
    [
        ("Raspberry Pi Pico with RP2040", "rp2040"),
        ("Raspberry Pi Pico2 with RP2350-RISCV", "rp2350"),
        ("Generic ESP32 module with ESP32-UNICORE", "esp32"),
        ("Generic ESP32S3 module with ESP32-S3", "esp32s3"),
        ("ESP32C3 module with ESP32C3", None),
        ("PYBv1.1 with STM32F405RG", None),
    ],
)
def test_a_boards_name_gives_its_chip_and_an_unknown_one_is_no_esp32(machine, family):
    assert getattr(chip_of(machine), "family", None) == family
