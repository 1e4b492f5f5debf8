"""--trace: what the user's command really opens."""

import shlex

from fixtures.binaries import Library
from fixtures.tree import differences, snapshot
from tests.e2e.imported import errors, graded, module
from tests.e2e.stage import NOT_FOUND, only, under

ENGINE = "libengine.so.4"
PROBE = (
    '#include <dlfcn.h>\n__attribute__((constructor)) void probe(void) { dlopen("libno.so", 2); }'
)


def tracing(scene, code="import p.m"):
    return ["--trace", shlex.join([str(scene.environment.python), "-B", "-c", code])]


def test_a_repair_goes_on_until_the_command_works_and_then_lasts(scene):
    scene.add("engine", under("engine/lib", Library(ENGINE, opens=["libkernel.so"])))
    scene.add("kernel", under("kernel", Library("libkernel.so.2")))
    scene.add("p", {"p/m.so": module(opens=[ENGINE])})
    before = snapshot(scene.site)
    assert graded(scene.fails("import p.m", ENGINE, *tracing(scene)), ENGINE) == {
        ("off-path", "error")
    }
    assert scene.repair("-n", *tracing(scene)).changes()
    assert differences(before, snapshot(scene.site)) == []

    report = scene.repair(*tracing(scene), "--alias", "libkernel.so=libkernel.so.2")
    assert report.target["status"] == "repaired"
    assert {finding["library"] for finding in report.findings(fixed=True)} >= {ENGINE}
    scene.works("import p.m", *tracing(scene))
    assert scene.repair().changes() == []
    scene.works("import p.m")
    scene.stage.wheelfix("undo", scene.prefix, expect=0)
    assert differences(before, snapshot(scene.site)) == []


def test_a_name_that_nothing_has_is_an_error_when_the_command_fails_of_it(scene):
    scene.add("p", {"p/m.so": module(opens=[ENGINE])})
    assert (
        only(scene.fails("import p.m", NOT_FOUND, *tracing(scene)), severity="error")["library"]
        == ENGINE
    )


def test_a_failed_open_in_a_working_command_is_a_note(scene):
    scene.add("p", {"p/m.so": module(source=PROBE)})
    report = scene.works("import p.m", "--strict", *tracing(scene))
    assert graded(report, "libno.so") == {("optional-library", "note")}


def test_another_reason_is_said_to_be_one(scene):
    scene.add("p", {"p/m.so": module(source=PROBE)})
    report = scene.stage.check(scene.prefix, *tracing(scene, "import p.m; 1 / 0"), expect=1)
    finding = only(report, severity="error")
    assert finding["code"] == "trace-inconclusive"
    assert "ZeroDivisionError" in finding["message"]


def test_a_name_that_ctypes_opens_is_reported_with_its_place(scene):
    scene.add("engine", under("engine/lib", Library(ENGINE)))
    code = f"import ctypes; ctypes.CDLL('{ENGINE}')"
    finding = only(scene.fails(code, NOT_FOUND, *tracing(scene, code)), severity="error")
    assert finding["code"] == "traced-failure"
    assert "engine/lib" in finding["message"]


def test_what_was_seen_outranks_what_was_guessed(scene):
    core = Library("libcore.so")
    hidden = "import ctypes; getattr(ctypes, 'CD' + 'LL')(__path__[0] + '/x/l' + 'ibcore.so')"
    scene.add("p", {"p/__init__.py": hidden, "p/m.so": module(core), **under("p/x", core)})
    assert errors(scene.stage.check(scene.prefix, expect=1)) == ["off-path"]
    scene.works("import p.m", *tracing(scene))


def test_a_wheel_cannot_be_traced(stage):
    report = stage.wheelfix("check", "--trace", "touch ran", stage.app(module()), expect=2)
    assert "--trace is for what is installed" in report.stderr
    assert not (stage.folder / "ran").exists()
