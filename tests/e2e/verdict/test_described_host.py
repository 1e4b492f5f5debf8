"""--plat on a folder. pip itself judges the printed commands, on wheels of this test."""

import os
import sys

import pytest

from fixtures.binaries import Library
from fixtures.loader import run
from fixtures.wheels import NATIVE_TAG, make_wheel
from tests.e2e.imported import SUFFIX, errors, module
from tests.e2e.stage import LEAF, only, run_in, under

OLD, NEW = "manylinux2014_x86_64", "manylinux_2_34_x86_64"
PYTHON_TAG = NATIVE_TAG.rsplit("-", 1)[0]
NEEDS_2_34 = "#include <pthread.h>\nint join(void) { return pthread_join(0, 0); }"
# These come from the interpreter's own libraries, with no DT_NEEDED and no version.
BORROWS = "void *dlopen(); float powf(float, float); void *borrowed[] = {dlopen, powf};"

pytestmark = pytest.mark.skipif(os.uname().machine != "x86_64", reason="the tags are for x86-64")


def package(binary, **more):
    return {"p/__init__.py": "from . import m", f"p/m{SUFFIX}": binary, **more}


@pytest.fixture
def index(stage):
    return stage.new_folder("index")


def publish(index, name, members, platform):
    return make_wheel(index, name, members, tag=f"{PYTHON_TAG}-{platform}")


def pip(index, *words):
    options = ["--no-index", "--find-links", index, "--no-compile"]
    run([sys.executable, "-m", "pip", *words, *options]).succeeded()


def fill(stage, index, *names):
    layer = stage.new_folder("layer") / "python"
    pip(index, "install", "--target", layer, *names)
    return layer


def follow(index, finding):
    for program, *words in finding["commands"]:
        if program == "pip":
            pip(index, *words)
        else:
            run([program, *words]).succeeded()


def test_a_newer_glibc_and_the_way_back(stage, index):
    publish(index, "p", package(module(source=NEEDS_2_34)), NEW)
    publish(index, "p", package(module()), "manylinux_2_17_x86_64")
    layer = fill(stage, index, "p")
    stage.check(layer, "--plat", NEW, expect=0)
    finding = only(
        stage.check(layer, "--plat", "manylinux_2_28_x86_64", expect=1), severity="error"
    )
    assert (finding["code"], "GLIBC_2.34" in finding["message"]) == ("system-too-old", True)

    follow(index, finding)

    stage.check(layer, "--plat", OLD, expect=0)
    run_in(layer, "import p").succeeded()


def test_the_command_keeps_what_shares_a_folder(stage, index):
    publish(index, "p", package(module(source=NEEDS_2_34)), NEW)
    publish(index, "p", package(module()), OLD)
    make_wheel(index, "plug-in", {"p/plug_in.py": ""}, tag="py3-none-any", purelib=True)
    layer = fill(stage, index, "p", "plug-in")

    follow(index, only(stage.check(layer, "--plat", OLD, expect=1), severity="error"))

    run_in(layer, "import p.plug_in").succeeded()


def test_another_processor(stage, index):
    arm = "manylinux2014_aarch64"
    publish(index, "m", {f"m{SUFFIX}": module()}, OLD)
    for_arm = module(compiler="aarch64-linux-gnu-gcc")
    publish(index, "m", {f"m{SUFFIX.replace('x86_64', 'aarch64')}": for_arm}, arm)
    layer = fill(stage, index, "m")

    follow(index, only(stage.check(layer, "--plat", arm, expect=1), code="wrong-architecture"))

    assert stage.check(layer, "--plat", arm, expect=0).findings(severity="warning") == []
    stage.check(layer, "--plat", OLD, expect=1)


def test_another_c_library_and_another_python(stage):
    layer = stage.site(stage.wheel("p", package(module(needs=["libc.so.6"]))))
    assert "wrong-build" in errors(stage.check(layer, "--plat", "musllinux_1_2_x86_64", expect=1))
    report = stage.check(layer, "--plat", NEW, "--python-version", "3.7", expect=1)
    (command,) = only(report, code="wrong-build")["commands"]
    assert command[command.index("--python-version") + 1] == "3.7"

    for_musl = module(compiler="musl-gcc", needs=["libc.musl-x86_64.so.1"])
    members = {"p/__init__.py": "from . import m", "p/m.so": for_musl}
    layer = stage.site(stage.wheel("p", members))
    stage.check(layer, "--plat", "musllinux_1_2_x86_64", expect=0)
    stage.check(layer, "--plat", NEW, expect=1)


def test_the_root_of_a_layer_points_to_its_packages(stage, index):
    publish(index, "p", package(module()), "manylinux_2_17_x86_64")
    layer = fill(stage, index, "p")
    finding = only(stage.check(layer.parent, "--plat", NEW, expect=0), code="doubtful-target")
    assert finding["fix"] == f"name {layer} instead"


def test_what_the_tag_promises_is_there(stage):
    binary = module(
        needs=["libz.so.1", "libstdc++.so.6", "libGL.so.1"],
        source=BORROWS,
        flags=["-nodefaultlibs"],
    )
    report = stage.check(stage.site(stage.wheel("p", package(binary))), "--plat", OLD, expect=0)
    assert report.findings(severity="warning") == []


@pytest.mark.parametrize("way", ["LD_LIBRARY_PATH", "search path", "link"])
def test_nothing_of_this_machine_counts(stage, way):
    outside = LEAF.write(stage.new_folder("outside") / "libleaf.so.1")
    runpath = {"search path": str(outside.parent), "link": "$ORIGIN"}.get(way)
    layer = stage.site(stage.wheel("p", package(module(LEAF, runpath=runpath))))
    if way == "link":
        (layer / "p/libleaf.so.1").symlink_to(outside)
    env = {way: outside.parent} if way == "LD_LIBRARY_PATH" else {}
    run_in(layer, "import p", env=env).succeeded()

    finding = only(stage.check(layer, "--plat", NEW, env=env, expect=1), severity="error")

    assert finding["library"] == "libleaf.so.1" and "--exclude" in finding["fix"]
    stage.check(layer, "--plat", NEW, "--exclude", "libleaf*", expect=0)


def test_an_environment_whose_interpreter_is_elsewhere(scene):
    """As in the second stage of a Docker build."""
    scene.add("p", package(module(source=NEEDS_2_34)))
    for python in scene.prefix.glob("bin/python*"):
        python.unlink()
        python.symlink_to("/nowhere/bin/python3")
    report = scene.stage.check(scene.prefix, "--plat", NEW, expect=0)
    assert report.findings(severity="warning") == []
    assert errors(scene.stage.check(scene.prefix, "--plat", OLD, expect=1)) == ["system-too-old"]


def test_a_library_of_the_prefix_is_judged_too(scene):
    """As in a conda environment, where it is read only once a search leads to it."""
    library = Library("libjoin.so", source=NEEDS_2_34)
    library.write(scene.prefix / "lib/libjoin.so")
    scene.add("p", package(module(library, runpath="$ORIGIN/../../..")))
    scene.stage.check(scene.prefix, "--plat", NEW, expect=0)
    assert errors(scene.stage.check(scene.prefix, "--plat", OLD, expect=1)) == ["system-too-old"]


def test_a_folder_of_pyinstaller(stage):
    application = stage.new_folder("dist")
    Library("libother.so", needs=[LEAF], imports=["leaf"]).write(
        application / "_internal/libother.so"
    )
    LEAF.write(application / "_internal/libleaf.so.1")
    module(needs=["libother.so"]).write(application / f"_internal/p/m{SUFFIX}")
    stage.check(application, "--plat", OLD, expect=1)
    (application / "_internal/base_library.zip").touch()
    stage.check(application, "--plat", OLD, expect=0)

    python = Library("libpython3.11.so.1.0", source=NEEDS_2_34)
    python.write(application / "_internal/libpython3.11.so.1.0")
    assert errors(stage.check(application, "--plat", OLD, expect=1)) == ["system-too-old"]


def test_a_repair_for_that_host(stage):
    layer = stage.site(stage.wheel("p", package(module(LEAF), **under("p/lib", LEAF))))
    run_in(layer, "import p").failed("libleaf.so.1")
    (command,) = only(stage.check(layer, "--plat", OLD, expect=1), code="off-path")["commands"]

    stage.wheelfix(*command[1:], expect=0)

    run_in(layer, "import p").succeeded()
    stage.check(layer, "--plat", OLD, expect=0)


@pytest.mark.parametrize(
    ("options", "saying"),
    [
        (["--plat", "manylinux2014"], "expected a whole tag"),
        (["--plat", OLD, "--trace", "true"], "nothing can be run"),
        (["--plat", OLD, "--import", "healthy"], "nothing can be run"),
        (["--plat", OLD, "--bundle"], "is for wheels"),
        (["--plat", OLD, "--python-version=3.9", "--python-version=3.10"], "one --python-version"),
    ],
)
def test_what_makes_no_sense(stage, healthy, options, saying):
    assert saying in stage.wheelfix("check", stage.site(healthy), *options, expect=2).stderr
