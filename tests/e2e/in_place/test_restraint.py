"""What a repair leaves as it is: the subject of a note, and data after the end of an ELF file."""

import struct

import pytest

from fixtures.binaries import Library, Program
from fixtures.loader import run_isolated
from fixtures.record import installed_record_problems
from fixtures.tree import snapshot
from tests.e2e.stage import EXT, LEAF, NOT_FOUND, PYTHON, calling, ext, only, run_in, under


def test_a_note_causes_no_edit(stage):
    """The module leads libmiddle to what it needs. The library that nothing uses does not."""
    middle = Library("libmiddle.so", needs=[LEAF.soname])
    unused = Library("libunused.so", needs=[middle], runpath=f"$ORIGIN/{PYTHON}/site-packages/app")
    module = ext(middle, rpath="$ORIGIN:$ORIGIN/lib")
    app = stage.app(module, under("app", middle) | under("app/lib", LEAF))
    other = stage.wheel("other", under(".data/data/lib", unused))
    environment = stage.install(app, other, split=False)
    before = snapshot(environment.prefix)

    report = stage.wheelfix("--json", environment.prefix, expect=0)

    assert only(report, library=LEAF.soname)["severity"] == "note"
    assert (report.changes(), snapshot(environment.prefix)) == ([], before)
    code = f"import ctypes; ctypes.CDLL('{environment.prefix}/lib/libunused.so')"
    environment.run(code).failed(NOT_FOUND)
    stage.wheelfix("--force", environment.prefix, expect=0)
    environment.run(code).succeeded()


@pytest.mark.parametrize("where", ["wheel", "installed"])
@pytest.mark.parametrize("trailer", [b"!", bytes(range(256)) * 40], ids=["short", "long"])
def test_appended_data_stays_at_the_end(stage, trailer, where):
    files = {EXT: ext(LEAF), "app/tool": Program(**calling(LEAF))}
    members = {name: file.compile() + trailer for name, file in files.items()}
    wheel = stage.wheel("app", members | under("app/lib", LEAF))
    stage.load(wheel).failed(NOT_FOUND)

    site = stage.site(stage.repaired(wheel) if where == "wheel" else wheel)
    before = snapshot(site)
    stage.wheelfix(site, expect=0)

    assert run_in(site).succeeded() == run_isolated(site / "app/tool").succeeded() == "2"
    assert all((site / name).read_bytes().endswith(trailer) for name in files)
    assert installed_record_problems(site) == []
    stage.wheelfix("undo", site, expect=0)
    assert snapshot(site) == before


@pytest.mark.parametrize("where", ["wheel", "installed"])
def test_a_file_whose_data_cannot_move_is_left_and_the_rest_is_repaired(stage, where):
    plugin = Library("libplugin.so", **calling(LEAF)).compile()
    plugin += b"data" + struct.pack("<Q", len(plugin))
    wheel = stage.app(ext(LEAF), {"app/libplugin.so": plugin, **under("app/lib", LEAF)})
    site = stage.site(wheel)

    report = stage.wheelfix("--json", wheel if where == "wheel" else site)

    site = stage.site(stage.folder / report.outputs[0]) if where == "wheel" else site
    assert (site / "app/libplugin.so").read_bytes() == plugin
    assert run_in(site).succeeded() == "2"
    assert only(report, fixed=False)["files"] == ["app/libplugin.so"]


def test_a_repair_that_was_refused_is_not_advised_again(stage):
    module = ext(LEAF).compile()
    site = stage.site(
        stage.app(module + b"data" + struct.pack("<Q", len(module)), under("app/lib", LEAF))
    )
    finding = only(stage.wheelfix("--json", site, expect=1), code="off-path")
    assert finding["commands"] == []
    assert "LD_LIBRARY_PATH" in finding["fix"]
    assert run_in(site, env={"LD_LIBRARY_PATH": site / "app/lib"}).succeeded() == "2"
