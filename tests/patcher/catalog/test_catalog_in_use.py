"""What the catalog's page shows, and what its rows must not do, with the real loader."""

import re

import pytest

from fixtures.binaries import Library, Module
from fixtures.command import ROOT
from fixtures.loader import run
from fixtures.tree import snapshot
from tests.e2e.stage import Stage, calling, ext, under


@pytest.fixture
def stage(tmp_path, wheelfix):
    return Stage(tmp_path, wheelfix)


@pytest.mark.parametrize("compiler_flags", [["-O0"], ["-O2", "-s", "-Wl,--gc-sections"]])
def test_the_pages_dlopen_note_is_followed(stage, tmp_path, compiler_flags):
    (example,) = re.findall(
        r"```c\n(.*?)```", (ROOT / "docs/contributing/catalog.md").read_text(), re.DOTALL
    )
    source, library = tmp_path / "player.c", tmp_path / "libplayer.so"
    source.write_text(example)
    warnings = ["-std=c11", "-Wall", "-Wextra", "-Werror"]
    run(["gcc", *warnings, *compiler_flags, "-shared", "-fPIC", "-o", library, source]).succeeded()
    assert '"libcodec.so.1"' in run(["readelf", "-p", ".note.dlopen", library]).succeeded()
    members = {
        "app/libplayer.so": library.read_bytes(),
        **under("app/codecs", Library("libcodec.so.1")),
    }
    wheel = stage.wheel("app", members)
    code = (
        "import ctypes, os\n"
        "player = ctypes.CDLL(os.environ['PYTHONPATH'] + '/app/libplayer.so')\n"
        "print(player.open_codec())"
    )
    assert stage.load(wheel, code=code).succeeded() == "0"
    assert stage.load(stage.repaired(wheel), code=code).succeeded() == "1"


@pytest.mark.parametrize(
    ("distribution", "name"),
    [("tbb", "libtbb.so.12"), ("intel-opencl-rt", "libOpenCL.so.1"), ("tcmlib", "libhwloc.so.15")],
)
def test_a_library_that_systems_have_too_is_not_taken_from_an_unrequired_wheel(
    stage, distribution, name
):
    """As with numba, whose optional module for TBB does not require the tbb wheel."""
    library = Library(name, exports=["spawn"])
    app = stage.app(ext(), {"app/_pool.so": Module("_pool", **calling(library))})
    runtime = stage.wheel(distribution, under(".data/data/lib", library), purelib=True)
    prefix = stage.install(app, runtime, split=False).prefix
    before = snapshot(prefix)
    stage.check(prefix, expect=0)
    stage.wheelfix(prefix, expect=0)
    assert snapshot(prefix) == before
    assert stage.repair(app).changes() == []
