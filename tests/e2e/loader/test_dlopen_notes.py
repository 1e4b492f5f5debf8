"""The libraries that a file names in its .note.dlopen section."""

import pytest

from tests.e2e.finding_parts import ABSENT, severity_of
from tests.e2e.stage import LEAF, ext, opening, under, with_dlopen_note


@pytest.mark.parametrize("priority", ["required", "recommended", "suggested"])
def test_a_name_in_a_dlopen_note_is_led_to_whatever_its_priority(stage, priority):
    wheel = stage.app(opening(ext(value=1), "libleaf.so.1", priority), under("app/lib", LEAF))
    stage.load(wheel).failed("libleaf.so.1")
    assert severity_of(stage, wheel, "libleaf.so.1") == "warning"
    assert stage.load(stage.repaired(wheel)).succeeded() == "1"


def test_a_required_name_that_nothing_has_is_a_warning(stage):
    assert severity_of(stage, stage.site(stage.app(opening(ext(), ABSENT))), ABSENT) == "warning"


@pytest.mark.parametrize(("runpath", "changes"), [("$ORIGIN/lib", 0), ("$ORIGIN", 1)])
def test_one_of_a_notes_alternatives_is_enough(stage, runpath, changes):
    note = '[{"soname": ["libleaf.so.2", "libleaf.so.1"], "priority": "required"}]'
    module = with_dlopen_note(ext(opens=["libleaf.so.1"], runpath=runpath), note)
    report = stage.repair(stage.app(module, under("app/lib", LEAF)), "--strict")
    assert len(report.changes()) == changes
    stage.load(*report.outputs).succeeded()


@pytest.mark.parametrize(
    "note", ["", "[{", "{}", "[1]", '[{"soname": "libx.so"}]', '[{"soname": [1, ""]}]']
)
def test_a_malformed_note_names_nothing(stage, note):
    assert stage.check(stage.app(with_dlopen_note(ext(), note)), expect=0).findings() == []
