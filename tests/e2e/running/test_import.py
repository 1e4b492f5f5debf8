"""--import and --import-all: the interpreter gives the verdict, and the model explains it."""

import pytest

from fixtures.binaries import Library
from fixtures.tree import differences, snapshot
from tests.e2e.imported import CORE, errors, graded, module
from tests.e2e.stage import NOT_FOUND, only, under, with_dlopen_note

ENGINE = "libengine.so.4"
LOADS_M = "from . import m"


def statuses(report):
    return {each["name"]: each["status"] for each in report.target["imports"]}


def test_an_import_that_works_settles_what_reading_doubts(scene):
    hidden = "import ctypes; getattr(ctypes, 'CD' + 'LL')(__path__[0] + '/x/l' + 'ibcore.so')\n"
    scene.add(
        "p", {"p/__init__.py": hidden + LOADS_M, "p/m.so": module(CORE), **under("p/x", CORE)}
    )
    assert scene.stage.check(scene.prefix, "--strict", expect=1)
    report = scene.works("import p", "--import", "p", "--strict")
    assert statuses(report) == {"p": "ok"}


def test_only_what_the_import_needs_is_reported_and_repaired(scene):
    for name in "pq":
        library = Library(f"lib{name}.so.1")
        members = {f"{name}/__init__.py": LOADS_M, f"{name}/m.so": module(library)}
        scene.add(name, {**members, **under(f"{name}/lib", library)})
    before = snapshot(scene.site)
    finding = only(scene.fails("import p", NOT_FOUND, "--import", "p"))
    assert (finding["library"], finding["import"]) == ("libp.so.1", "p")
    report = scene.repair("--import", "p")
    assert [change["file"] for change in report.changes()] == ["p/m.so"]
    assert statuses(report) == {"p": "ok"}
    scene.works("import p", "--import", "p")
    scene.fails("import q", NOT_FOUND, "--import", "q")
    scene.stage.wheelfix("undo", scene.prefix, expect=0)
    assert differences(before, snapshot(scene.site)) == []


def test_what_is_opened_after_the_import_is_left_to_a_plain_repair(scene):
    later = Library(ENGINE)
    own = with_dlopen_note(module(CORE), f'[{{"soname":["{ENGINE}"],"priority":"required"}}]')
    members = {"p/__init__.py": LOADS_M, "p/m.so": own, **under("p/lib", CORE)}
    scene.add("p", {**members, **under("p/later", later)})
    scene.repair("--import", "p", "--dry-run")
    report = scene.repair("--import", "p")
    assert [change["new"] for change in report.changes()] == ["$ORIGIN/lib"]
    ((_, *words),) = only(report, library=ENGINE, severity="warning")["commands"]
    scene.stage.wheelfix(*words, expect=0)
    assert scene.works("import p", "--import", "p").findings() == []
    scene.stage.wheelfix("undo", env={"VIRTUAL_ENV": str(scene.prefix)}, expect=0)
    scene.environment.run("import p").failed(NOT_FOUND)


def test_a_repair_goes_on_through_names_that_only_a_run_shows(scene):
    first, second = Library(ENGINE, opens=["libkernel.so.2"]), Library("libkernel.so.2")
    members = {"p/__init__.py": LOADS_M, "p/m.so": module(opens=[ENGINE])}
    scene.add("p", {**members, **under("p/a", first), **under("p/b", second)})
    scene.fails("import p", ENGINE, "--import", "p")
    scene.repair("--import", "p")
    scene.works("import p", "--import", "p")
    assert scene.repair().changes() == []
    scene.works("import p")


def test_a_plug_in_that_native_code_opens_by_its_path_is_repaired(scene):
    own = module(opens=["$ORIGIN/plug/libplug.so"])
    members = {"p/__init__.py": LOADS_M, "p/m.so": own, **under("p/lib", CORE)}
    scene.add("p", {**members, **under("p/plug", Library("libplug.so", needs=[CORE]))})
    assert errors(scene.fails("import p", NOT_FOUND, "--import", "p")) == ["off-path"]
    scene.repair("--import", "p")
    scene.works("import p", "--import", "p")


def test_a_load_by_bare_name_is_cured_through_an_earlier_module(scene):
    scene.add("engine", under("engine/lib", Library(ENGINE)))
    init = f"import ctypes\n{LOADS_M}\nctypes.CDLL('libengine' + '.so.%d' % 4)"
    scene.add("p", {"p/__init__.py": init, "p/m.so": module()}, requires=["engine"])
    before = snapshot(scene.site)
    assert graded(scene.fails("import p", ENGINE, "--import", "p"), ENGINE)
    (change,) = scene.repair("--import", "p").changes(kind="needed")
    assert (change["file"], change["new"]) == ("p/m.so", ENGINE)
    scene.works("import p", "--import", "p")
    assert scene.repair().changes() == []
    scene.works("import p")
    scene.stage.wheelfix("undo", scene.prefix, expect=0)
    assert differences(before, snapshot(scene.site)) == []


def test_a_repair_that_breaks_a_working_import_is_taken_back_and_an_earlier_one_stays(scene):
    scene.add("q", {"q/__init__.py": LOADS_M, "q/m.so": module(CORE), **under("q/lib", CORE)})
    scene.repair()
    fatal = Library(
        "libfatal.so.1", source="__attribute__((constructor)) void f(void) { __builtin_trap(); }"
    )
    init = "try:\n    from . import m\nexcept ImportError:\n    pass"
    scene.add("p", {"p/__init__.py": init, "p/m.so": module(fatal), **under("p/lib", fatal)})
    before = snapshot(scene.site / "p")
    report = scene.stage.wheelfix(scene.prefix, "--import", "p")
    assert "taken back" in report.stdout
    assert differences(before, snapshot(scene.site / "p")) == []
    scene.environment.run("import p, q").succeeded()
    scene.stage.wheelfix("undo", scene.prefix, expect=0)
    scene.environment.run("import q").failed(NOT_FOUND)


@pytest.mark.parametrize(
    ("source", "quote"),
    [
        ("raise ValueError('dtype size changed')", "ValueError: dtype size changed"),
        ("import no_such_thing", "No module named 'no_such_thing'"),
        ("import sys; sys.exit('give up')", "give up"),
        ("import os; os.write(2, b'last words'); os._exit(3)", "last words"),
        ("import os; os._exit(0)", "exited with status 0"),
        ("def f(:", "SyntaxError"),
        ("import os; os.abort()", "signal 6"),
    ],
)
def test_a_failure_that_the_model_cannot_explain_is_quoted(scene, source, quote):
    scene.add("p", {"p/__init__.py": f"{LOADS_M}\n{source}", "p/m.so": module()})
    report = scene.stage.check(scene.prefix, "--import", "p", expect=1)
    finding = only(report)
    assert finding["code"] == "import-failed"
    assert quote in finding["message"]
    assert finding["commands"] == []
    assert statuses(report) == {"p": "failed"}


def test_a_name_that_is_not_installed(scene):
    finding = only(scene.fails("import pandsa", "No module", "--import", "pandsa"))
    assert finding["message"] == "this environment has no module pandsa"


def test_the_name_that_pip_takes_leads_to_the_one_to_import(scene):
    scene.add("Pillow", {"PIL/__init__.py": "", "PIL/m.so": module()})
    finding = only(scene.fails("import Pillow", "No module", "--import", "Pillow"))
    assert finding["fix"] == "pass --import PIL"
    note = only(scene.works("import PIL", "--import", "PIL"))
    assert (note["code"], note["severity"]) == ("unchecked-symbols", "note")
    assert scene.works("import PIL.m", "--import", "PIL.m").findings() == []


def test_a_deleted_library_is_the_only_error(scene):
    own = module(CORE, rpath="$ORIGIN/lib")
    scene.add("p", {"p/__init__.py": LOADS_M, "p/m.so": own, **under("p/lib", CORE)})
    (scene.site / "p/lib/libcore.so").rename(scene.stage.folder / "aside")
    assert errors(scene.fails("import p", NOT_FOUND, "--import", "p")) == ["deleted-file"]
    (scene.stage.folder / "aside").rename(scene.site / "p/libcore.so")
    scene.repair("--import", "p", "--dry-run")
    scene.repair("--import", "p")


@pytest.mark.parametrize("message", ["p_core is incompatible", "something else"])
def test_a_broken_pin_is_offered_if_the_exception_names_its_package(scene, message):
    scene.add("p-core", {"p_core.py": ""}, version="1.0")
    scene.add("p", {"p.py": f"raise SystemError({message!r})"}, requires=["p-core==2.0"])
    commands = only(scene.fails("import p", message, "--import", "p"))["commands"]
    assert [command[-1] for command in commands] == ["p-core==2.0"] * ("p_core" in message)


def test_the_spellings_of_one_library_are_one_finding(scene):
    init = """import ctypes.util
for name in ("speller-2", "libspeller-2", "speller", "libspeller.so.1"):
    ctypes.util.find_library(name.upper().lower())
raise ImportError("no speller-2 here")"""
    scene.add("p", {"p/__init__.py": init})
    assert (
        only(scene.fails("import p", "no speller", "--import", "p"))["library"] == "libspeller-2.so"
    )


def test_a_probe_that_fails_is_not_blamed_for_another_failure(scene):
    init = "import ctypes\ntry:\n    ctypes.CDLL('libprobe.so.1')\nexcept OSError:\n    pass\n"
    scene.add("p", {"p/__init__.py": init})
    scene.add("q", {"q.py": "import p\n1 / 0"})
    scene.works("import p", "--import", "p", "--strict")
    assert errors(scene.fails("import q", "ZeroDivision", "--import", "q")) == ["import-failed"]


def test_a_native_probe_for_a_library_that_is_out_of_reach_is_a_note(scene):
    probe = '#include <dlfcn.h>\n__attribute__((constructor)) void f(void) { dlopen("%s", 2); }'
    members = {"p/__init__.py": LOADS_M, "p/m.so": module(source=probe % ENGINE)}
    scene.add("p", {**members, **under("p/tools", Library(ENGINE))})
    report = scene.works("import p", "--import", "p", "--strict")
    assert graded(report, ENGINE) == {("off-path", "note")}


def test_the_library_that_find_library_sought_is_named(scene):
    init = "import ctypes.util\nif not ctypes.util.find_library('WHOLLY'.lower()): raise OSError()"
    scene.add("p", {"p/__init__.py": init})
    report = scene.fails("import p", "OSError", "--import", "p")
    assert errors(report) == ["import-failed"]
    assert only(report, severity="warning")["library"] == "libwholly.so"


def test_an_absent_requirement_is_named_with_its_command(scene):
    scene.add("p", {"p/__init__.py": "import p_core"}, requires=["p-core>=2"])
    finding = only(scene.fails("import p", "p_core", "--import", "p"), severity="error")
    assert finding["code"] == "not-installed"
    assert any("p-core>=2" in command for command in finding["commands"])


def test_a_package_that_goes_on_without_its_own_native_code_is_an_error(scene):
    promised = Library("libcore.so", exports=["later"])
    init = "try:\n    from . import m\nexcept ImportError:\n    pass"
    own = module(promised, rpath="$ORIGIN")
    scene.add("p", {"p/__init__.py": init, "p/m.so": own, **under("p", CORE)})
    scene.environment.run("import p").succeeded()
    report = scene.stage.check(scene.prefix, "--import", "p", expect=1)
    assert errors(report) == ["undefined-symbol"]
    assert statuses(report) == {"p": "ok"}


def test_a_fatal_signal_is_traced_to_its_file(scene):
    crash = "__attribute__((constructor)) void f(void) { *(volatile int *)8 = 1; }"
    culprit, bystander = Library("libculprit.so", source=crash), Library("libbystander.so")
    own = module(bystander, culprit, rpath="$ORIGIN")
    scene.add("p", {"p/__init__.py": LOADS_M, "p/m.so": own, **under("p", culprit, bystander)})
    finding = only(scene.stage.check(scene.prefix, "--import", "p", expect=1))
    assert finding["files"] == ["p/libculprit.so"]
    assert "signal 11" in finding["message"]


def test_names_with_commas_share_a_process_in_their_order(scene):
    old, new = Library("libz9.so.1", exports=["a"]), Library("libz9.so.1", exports=["a", "b"])
    for name, library in (("old", old), ("new", new)):
        members = {f"{name}/__init__.py": LOADS_M, f"{name}/m.so": module(library, rpath="$ORIGIN")}
        scene.add(name, {**members, **under(name, library)})
    scene.works("import new, old", "--import", "new,old")
    scene.stage.check(scene.prefix, "--import", "old", "--import", "new", expect=0)
    report = scene.fails("import old, new", "undefined symbol", "--import", "old,new")
    assert statuses(report) == {"old": "ok", "new": "failed"}


def test_import_all_runs_the_public_names_of_native_packages(scene):
    scene.add("good", {"good/__init__.py": LOADS_M, "good/m.so": module(), "tests/__init__.py": ""})
    scene.add("bad", {"bad/__init__.py": "1 / 0", "bad/m.so": module(), "_bad.py": ""})
    scene.add("spaced", {"space/inner/__init__.py": LOADS_M, "space/inner/m.so": module()})
    scene.add("opener", {"opener.py": "import ctypes\nctypes.CDLL('libm.so.6')"})
    scene.add("pure", {"pure.py": "1 / 0"})
    report = scene.stage.check(scene.prefix, "--import-all", expect=1)
    assert statuses(report) == {"bad": "failed", "good": "ok", "opener": "ok", "space.inner": "ok"}


@pytest.mark.parametrize("name", ["", "a b", "a;b", "a..b", ".a", "a.", "1a", "a-b", "a,", "a/b"])
def test_a_name_is_a_dotted_identifier(scene, name):
    report = scene.stage.wheelfix("check", scene.prefix, "--import", name, expect=2)
    assert "names of modules" in report.stderr


def test_the_active_environment_is_the_default_and_is_named(scene):
    scene.add("p", {"p/__init__.py": LOADS_M, "p/m.so": module(needs=["libabsent.so.1"])})
    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        active = {"VIRTUAL_ENV": "", "CONDA_PREFIX": "", variable: str(scene.prefix)}
        report = scene.stage.wheelfix("check", "--import", "p", expect=1, env=active)
        assert "libabsent.so.1" in report.stdout
        assert f"the active environment, {scene.prefix}" in report.stdout + report.stderr


def test_a_repair_does_not_fall_back_on_the_python_of_the_system(stage):
    none = {"VIRTUAL_ENV": "", "CONDA_PREFIX": ""}
    assert "name a wheel" in stage.wheelfix("--import", "json", expect=2, env=none).stderr
