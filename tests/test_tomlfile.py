import pytest

from ravqbot.errors import UsageError
from ravqbot.hardware import PROFILES, load_profile

PICO = (PROFILES / "pico-5.toml").read_text()


def test_a_profile_saved_on_windows_in_other_cases_reads_the_same(tmp_path):
    text = PICO.replace('"LED"', '"led"').replace('"rp2040"', '"RP2040"').replace("[body]", "[Body]")
    (tmp_path / "pico-5.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert load_profile(tmp_path / "pico-5.toml") == load_profile("pico-5")


def test_a_wrong_choice_names_its_key(tmp_path):
    (tmp_path / "mine.toml").write_text(PICO.replace('"LED"', '"lamp"'))
    with pytest.raises(UsageError, match=r"led\.pin is 'lamp', but it should be 'LED'"):
        load_profile(tmp_path / "mine.toml")


@pytest.mark.parametrize(
    "text", ["a = " + "9" * 5000, "a." * 40000 + "a = 1", '"a b" . ' * 9000 + "a = 1"], ids=["integer", "key", "quoted"]
)
def test_absurd_toml_is_refused(tmp_path, text):
    (tmp_path / "t.toml").write_text(text)
    with pytest.raises(UsageError, match="not valid TOML"):
        load_profile(tmp_path / "t.toml")
