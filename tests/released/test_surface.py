"""Programs that were written against the last release keep working."""

from pathlib import Path

from tests.runtime.program import SHAPECHECK

from .surface import broken, flags, python_names

HERE = Path(__file__).parent


def released(name):
    return (HERE / name).read_text().splitlines()


def test_every_flag_stays():
    assert broken(released("flags.txt"), flags(SHAPECHECK)) == []


def test_every_python_name_stays():
    assert broken(released("python.txt"), python_names()) == []


def test_a_loss_or_a_new_demand_is_a_break():
    old = ["fold has --json", "fold has -o VALUE", "fold needs -o"]
    assert broken(old, ["fold has -o VALUE", "fold needs --level"]) == [
        "lost: fold has --json",
        "new: fold needs --level",
    ]
    assert broken(old, [*old[:2], "fold has --level VALUE", "relax needs -o"]) == []
