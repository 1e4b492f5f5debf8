"""Every RECORD that lists a changed file is updated, and one that cannot be is reported."""

import codecs
import shutil
from pathlib import Path

import pytest

from fixtures.record import installed_record_problems
from fixtures.tree import snapshot
from tests.e2e.stage import EXT, LEAF, NOT_FOUND, ext, only, run_in, under

RECORD = "app-1.0.dist-info/RECORD"
MEMBERS = {"app/__init__.py": "", EXT: ext(LEAF), **under("app/lib", LEAF)}


@pytest.mark.parametrize("others", [["aaa"], ["zzz"], ["aaa", "app-headless", "zzz"]], ids=" ".join)
def test_a_file_that_several_distributions_installed(stage, curable, others):
    site = stage.site(curable, *(stage.wheel(name, MEMBERS) for name in others))
    before = snapshot(site)
    run_in(site).failed(NOT_FOUND)

    stage.wheelfix("--strict", site, expect=0)

    assert run_in(site).succeeded() == "2"
    assert installed_record_problems(site) == []
    assert stage.check("--strict", site, expect=0).findings() == []
    stage.wheelfix("undo", site, expect=0)
    assert snapshot(site) == before


@pytest.mark.parametrize("leaver", ["app", "zzz"])
def test_undo_after_one_of_two_records_has_gone(stage, curable, leaver):
    site = stage.site(curable, stage.wheel("zzz", MEMBERS))
    stage.wheelfix(site, expect=0)
    shutil.rmtree(site / f"{leaver}-1.0.dist-info")
    assert installed_record_problems(site) == []
    stage.wheelfix("undo", site, expect=0)
    run_in(site).failed(NOT_FOUND)
    assert installed_record_problems(site) == []


def test_the_row_of_a_file_that_was_overwritten_still_shows_the_conflict(stage, curable):
    site = stage.site(stage.wheel("aaa", MEMBERS | {EXT: ext(LEAF, value=1)}), curable)
    loser = (site / "aaa-1.0.dist-info/RECORD").read_bytes()
    stage.wheelfix(site, expect=0)
    assert run_in(site).succeeded() == "2"
    assert (site / "aaa-1.0.dist-info/RECORD").read_bytes() == loser
    assert only(stage.check(site, expect=0))["code"] == "file-conflict"


def rewriting(change):
    return lambda record: record.write_bytes(change(record.read_bytes()))


def make_folder(record: Path) -> None:
    record.unlink()
    record.mkdir()


def make_dangling_link(record: Path) -> None:
    record.unlink()
    record.symlink_to("absent")


NOT_UNDERSTOOD = {
    "semicolons": rewriting(lambda text: text.replace(b",", b";")),
    "tabs": rewriting(lambda text: text.replace(b",", b"\t")),
    "spaces": rewriting(lambda text: text.replace(b",", b", ")),
    "utf-16": rewriting(lambda text: text.decode().encode("utf-16")),
    "utf-16-without-mark": rewriting(lambda text: text.decode().encode("utf-16-be")),
    "open-quote": rewriting(lambda text: b'"' + text),
    "zeros": rewriting(lambda text: bytes(len(text))),
    "folder": make_folder,
    "dangling-link": make_dangling_link,
}


@pytest.mark.parametrize("spoil", NOT_UNDERSTOOD.values(), ids=NOT_UNDERSTOOD)
def test_a_record_that_is_not_understood_is_reported_and_left_as_it_is(stage, curable, spoil):
    site = stage.site(curable)
    spoil(site / RECORD)
    before = snapshot(site)
    assert only(stage.check(site, expect=1), code="unreadable-file")["files"] == [RECORD]

    report = stage.wheelfix("--json", "--strict", site)

    assert report.code != 0
    assert only(report, code="unreadable-file")["files"] == [RECORD]
    assert snapshot(site)[RECORD] == before[RECORD]
    stage.wheelfix("undo", site, expect=0)
    assert snapshot(site) == before


def test_the_bad_record_of_another_distribution_stops_no_repair(stage, curable, healthy):
    site = stage.site(curable, healthy)
    NOT_UNDERSTOOD["semicolons"](site / "healthy-1.0.dist-info/RECORD")
    report = stage.wheelfix("--json", site, expect=0)
    assert only(report, fixed=False)["code"] == "unreadable-file"
    assert run_in(site).succeeded() == "2"


UNDERSTOOD = {
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "byte-order-mark": lambda text: codecs.BOM_UTF8 + text[text.index(EXT.encode()) :],
    "blank-lines": lambda text: text.replace(b"\n", b"\n\n"),
    "no-last-newline": lambda text: text.rstrip(),
    "dotted": lambda text: text.replace(EXT.encode(), f"./app/../{EXT}".encode()),
}


@pytest.mark.parametrize("change", UNDERSTOOD.values(), ids=UNDERSTOOD)
def test_a_record_in_another_spelling_is_updated(stage, curable, change):
    clean, site = stage.site(curable), stage.site(curable)
    rewriting(change)(site / RECORD)
    before = snapshot(site)
    for each in (clean, site):
        stage.wheelfix("--strict", each, expect=0)
    assert (site / RECORD).read_bytes() == change((clean / RECORD).read_bytes())
    stage.wheelfix("undo", site, expect=0)
    assert snapshot(site) == before
