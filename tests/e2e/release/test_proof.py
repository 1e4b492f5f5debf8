"""--bundle --import: what a real import opens is bundled, and the result is imported."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from fixtures.binaries import Library
from tests.e2e.release.machines import copies, machine
from tests.e2e.stage import CUBLAS, EXT, LEAF, calling, ext, only, unfixed

LATE = Library("liblate.so.3", **calling(LEAF))
ENGINE = Library("libengine.so.1", opens=[LATE.soname])
PROVE = ["--import=app._ext", f"--python={sys.executable}"]


def stems(wheel: Path) -> set[str]:
    return {name.replace("-", ".").split(".")[0] for name in copies(wheel)}


@pytest.mark.parametrize("how", ["--import=app._ext", "--import-all"])
@pytest.mark.parametrize("opener", ["module", "copy", "opened copy"])
def test_what_the_import_opens_is_bundled(stage, opener, how):
    folder = machine(stage, LEAF, LATE, ENGINE, Library("libidle.so.1"))
    module = {
        "module": ext(LEAF, opens=[LATE.soname]),
        "copy": ext(LEAF, ENGINE),
        "opened copy": ext(LEAF, opens=[ENGINE.soname]),
    }[opener]
    wheel = stage.app(module, {"app/__init__.py": "from . import _ext"})
    words = ["--bundle", "--strict", how, PROVE[1], wheel]
    report = stage.repair(*words, env={"LD_LIBRARY_PATH": folder})
    shutil.rmtree(folder)

    assert [each["status"] for each in report.target["imports"]] == ["ok"]
    assert stems(report.outputs[0]) - {"libengine"} == {"libleaf", "liblate"}
    assert stage.load(*report.outputs).succeeded() == "2"


def test_an_opened_library_is_found_through_a_path_that_bundling_removes(stage):
    folder = machine(stage, LEAF, LATE)
    wheel = stage.app(ext(LEAF, opens=[LATE.soname], rpath=str(folder)))
    output = stage.repaired(wheel, "--bundle", "--strict", *PROVE)
    shutil.rmtree(folder)
    assert stage.load(output).succeeded() == "2"


@pytest.mark.parametrize("is_linked", [False, True])
def test_a_name_that_python_computes(stage, is_linked):
    source = "import ctypes\nfrom . import _ext\nlib = ctypes.CDLL('1.os.faelbil'[::-1])"
    folder = machine(stage, LEAF)
    wheel = stage.app(ext(*[LEAF] * is_linked), {"app/__init__.py": source})
    report = stage.repair("--bundle", "--strict", *PROVE, wheel, env={"LD_LIBRARY_PATH": folder})
    shutil.rmtree(folder)
    assert stage.load(*report.outputs, code="import app; print(app.lib.leaf())").succeeded() == "2"


def test_a_name_that_find_library_gives_is_a_warning(stage):
    """The copy is loaded here only because this machine has the library too."""
    source = "from . import _ext\nimport ctypes.util\n"
    source += "ctypes.CDLL(ctypes.util.find_library('fael'[::-1]))"
    folder = machine(stage, LEAF)
    (folder / "libleaf.so").symlink_to(LEAF.soname)
    wheel = stage.app(ext(), {"app/__init__.py": source})
    env = {"LD_LIBRARY_PATH": folder, "PATH": os.environ["PATH"]}
    report = stage.withheld("--strict", *PROVE, wheel, env=env)
    assert unfixed(report) == {("missing-library", LEAF.soname)}


def test_a_name_that_python_opens_before_any_module_is_a_warning(stage):
    source = "import ctypes\nctypes.CDLL('1.os.faelbil'[::-1])"
    wheel = stage.app(ext(), {"app/__init__.py": source})
    env = {"LD_LIBRARY_PATH": machine(stage, LEAF)}
    report = stage.withheld("--strict", *PROVE, wheel, env=env)
    assert only(report, code="host-copy", library=LEAF.soname)["files"] == ["app/__init__.py"]


def test_what_others_open_is_not_bundled(stage):
    """An excluded library, a driver and another package each open one."""
    driver = Library("libcuda.so.1", opens=[LATE.soname])
    folder = machine(stage, LEAF, LATE, ENGINE, driver, Library("libother.so.1"))
    (folder / "other.py").write_text("import ctypes; ctypes.CDLL('libother.so.1')")
    module = ext(opens=[ENGINE.soname, driver.soname])
    wheel = stage.app(module, {"app/__init__.py": "from . import _ext\nimport other"})
    words = ["--bundle", "--strict", "--exclude=libengine*", *PROVE, wheel]
    report = stage.repair(*words, env={"LD_LIBRARY_PATH": folder, "PYTHONPATH": folder})
    assert copies(report.outputs[0]) == []


def test_a_file_that_is_opened_by_its_path_is_a_warning(stage):
    plug_in = machine(stage, LEAF) / LEAF.soname
    wheel = stage.app(ext(opens=[str(plug_in)]))
    finding = only(stage.withheld("--strict", *PROVE, wheel), severity="warning")
    assert (finding["code"], finding["files"]) == ("host-copy", [EXT])
    assert str(plug_in) in finding["message"]
    stage.repair("--bundle", "--strict", f"--exclude={plug_in.parent}/*", *PROVE, wheel)


def test_an_import_that_bundling_breaks_writes_no_wheel(stage):
    folder = machine(stage, LEAF, Library("libengine.so.1", opens=[f"$ORIGIN/{LEAF.soname}"]))
    wheel = stage.app(ext(ENGINE, rpath=str(folder)))
    finding = only(stage.withheld(*PROVE, wheel), severity="error")
    assert finding["code"] == "import-failed"
    assert "fails once it is bundled" in finding["message"]
    assert "scratch" not in finding["message"]


def test_an_import_that_never_worked_writes_no_wheel(stage):
    wheel = stage.app(ext(), {"app/__init__.py": "import absent_package"})
    message = only(stage.withheld(*PROVE, wheel), code="import-failed")["message"]
    assert "before and after" in message
    assert "absent_package" in message


def test_imports_that_load_nothing_prove_nothing(stage):
    report = stage.withheld("--strict", "--import=app", PROVE[1], stage.app(ext()))
    assert {code for code, _ in unfixed(report)} == {"trace-inconclusive"}


@pytest.mark.parametrize("supplier", ["--with", "--python"])
def test_a_required_wheel_is_there_for_the_import(stage, supplier):
    """The wheel cannot be imported as it was built, so only the result shows what it opens."""
    folder = machine(stage, LEAF)
    wheel = stage.app(ext(CUBLAS, opens=[LEAF.soname]), requires=["nvidia-cublas-cu11"])
    if supplier == "--with":
        words = [*PROVE, "--with", stage.cublas()]
    else:
        words = [PROVE[0], f"--python={stage.install(stage.cublas(), split=False).python}"]
    report = stage.repair(wheel, "--bundle", "--strict", *words, env={"LD_LIBRARY_PATH": folder})
    assert stems(report.outputs[0]) == {"libleaf"}
    assert stage.load(*report.outputs, stage.cublas()).succeeded() == "40"


def test_the_wheel_hides_an_installed_release_which_stays_as_it_is(stage):
    old = stage.install(stage.app(ext(), {"app/data/kept": ""}), stage.cublas(), split=False)
    before = sorted(stage.folder.glob("env*/**/*"))
    wheel = stage.app(ext(), {"app/__init__.py": "raise ValueError('the new one')"})
    report = stage.withheld(PROVE[0], f"--python={old.python}", wheel)
    assert "the new one" in only(report, code="import-failed")["message"]
    assert sorted(stage.folder.glob("env*/**/*")) == before


def test_the_interpreter_must_be_named_and_suit_the_wheel(stage):
    assert "--python" in stage.wheelfix("--bundle", PROVE[0], stage.app(ext()), expect=2).stderr
    other = stage.app(ext(), tag="cp37-cp37m-linux_x86_64")
    assert "is not for" in stage.wheelfix("--bundle", *PROVE, other, expect=2).stderr


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_the_temporary_folder_goes_at_once_or_with_the_next_run(stage, ending):
    temporary, started = stage.folder / "tmp", stage.folder / "started"
    temporary.mkdir()
    source = f"import time; open({str(started)!r}, 'w'); time.sleep(60)"
    wheel = stage.app(ext(), {"app/__init__.py": source})
    words = [stage.wheelfix.program, "--bundle", *PROVE, wheel]
    with subprocess.Popen(words, cwd=stage.folder, env={"TMPDIR": temporary}) as process:
        while not started.exists() and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(ending)
    assert process.returncode == -ending
    if ending == signal.SIGKILL:
        assert list(temporary.glob("*scratch*"))
        stage.repair("--bundle", *PROVE, stage.app(ext()), env={"TMPDIR": temporary})
    assert list(temporary.glob("*scratch*")) == []


def test_each_wheel_of_a_command_is_proved_by_its_own_names(stage):
    other = stage.wheel("other", {"other/__init__.py": "", "other/_ext.so": ext()})
    report = stage.repair("--bundle", *PROVE, stage.app(ext()), other)
    imports = [[each["name"] for each in target["imports"]] for target in report.json["targets"]]
    assert imports == [["app._ext"], []]
    assert only(report, severity="warning")["code"] == "trace-inconclusive"
