"""Symbols that do not bind: whether `check` sees them, and what it gives as the cause."""

import pytest

from fixtures.binaries import Library, Program
from fixtures.loader import run_isolated
from tests.e2e.imported import CORE, errors, framework, graded, module
from tests.e2e.stage import only, under

UNDEFINED = "undefined symbol"
OLD_STRING = "_ZN2fw4nameERKSs"
NEW_STRING = "_ZN2fw4nameERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"


def core(*symbols, **fields):
    return Library("libcore.so", exports=symbols, **fields)


def add_on(built_for, init="import fw; from . import m"):
    return {"addon/__init__.py": init, "addon/m.so": module(built_for)}


@pytest.mark.parametrize(
    ("has", "wanted", "requirement", "words"),
    [
        ("_ZN2fw4sizeEi", "_ZN2fw4sizeEl", "fw", ["fw::size(long)", "another release", "1.0"]),
        ("_ZN2fw4sizeEi", "_ZN2fw4sizeEl", "fw>=2", ["addon requires fw>=2, and 1.0 is"]),
        ("core", "unrelated", "fw==2.0", ["unrelated", "fw==2.0"]),
        (NEW_STRING, OLD_STRING, "fw", ["built for the old C++ ABI"]),
        (OLD_STRING, NEW_STRING, "fw", ["built for the new (cxx11) C++ ABI"]),
        ("_ZN2fw4nameEv", "_ZN2fw4nameB5cxx11Ev", "fw", ["built for the new (cxx11) C++ ABI"]),
    ],
)
def test_the_cause_is_named_installed_and_in_a_wheel(scene, has, wanted, requirement, words):
    provider = scene.add("fw", framework(core(has)))
    wheel = scene.add("addon", add_on(core(wanted)), requires=[requirement])
    installed = scene.fails("import addon", f"{UNDEFINED}: {wanted}")
    for report in installed, scene.stage.check(wheel, "--with", provider, expect=1):
        finding = only(report, severity="error")
        assert (finding["code"], finding["library"]) == ("undefined-symbol", "libcore.so")
        assert [word for word in words if word not in finding["message"]] == []


@pytest.mark.parametrize(("calls", "needs"), [("getenv", []), ("sqrt", ["libm.so.6"])])
def test_a_library_that_was_not_linked_to_libc_still_gets_its_symbols(scene, calls, needs):
    source = f"extern void {calls}(void), vsnprintf(void); void *used[] = {{{calls}, vsnprintf}};"
    library = core("core", source=source, needs=needs, flags=["-nodefaultlibs", "-fno-builtin"])
    wheel = scene.add("fw", framework(library))
    scene.works("import fw")
    scene.stage.check(wheel, expect=0)


def test_a_forgotten_library_is_named_as_a_cause(scene):
    scene.add("fw", framework(**{"fw/m.so": module(CORE, imports=["yaml"], rpath="$ORIGIN/lib")}))
    assert "not linked" in only(scene.fails("import fw", UNDEFINED), severity="error")["message"]


def test_a_broken_pin_alone_is_no_error(scene):
    scene.add("fw", framework())
    scene.add("addon", add_on(CORE), requires=["fw==2.0"])
    scene.works("import addon")


def test_a_hundred_symbols_are_one_finding(scene):
    scene.add("fw", framework())
    scene.add("addon", add_on(core(*(f"core_{n}" for n in range(100)))), requires=["fw"])
    assert (
        "and 99 more" in only(scene.fails("import addon", UNDEFINED), severity="error")["message"]
    )


def test_it_is_an_error_even_where_python_catches_it(scene):
    scene.add("fw", framework())
    init = "import fw\ntry:\n    from . import m\nexcept ImportError:\n    pass"
    good = {f"addon/n{n}.so": module(name=f"n{n}") for n in range(3)}
    scene.add("addon", add_on(core("core_new"), init) | good, requires=["fw"])
    assert errors(scene.fails("import addon.m", UNDEFINED)) == ["undefined-symbol"]


def test_a_symbol_of_another_python(scene):
    scene.add("p", {"p/m.so": module(imports=["PyGone_Function"])})
    assert (
        "another Python" in only(scene.fails("import p.m", UNDEFINED), severity="error")["message"]
    )


def test_what_the_loader_lets_pass_is_no_error(scene):
    source = """
        __attribute__((weak)) int maybe(void); double sin(double); int Py_IsInitialized(void);
        double use(double x) { return (maybe ? maybe() : 0) + sin(x) + Py_IsInitialized(); }
    """
    wheel = scene.add("p", {"p/m.so": module(source=source, flags=["-Wl,-u,never_used"])})
    scene.works("import p.m")
    assert scene.stage.check(wheel, "--strict", expect=0).findings() == []
    assert scene.stage.check(scene.stage.site(wheel), expect=0).findings() == []


@pytest.mark.parametrize("mode", ["RTLD_GLOBAL", "RTLD_LOCAL"])
def test_only_a_global_library_serves_a_module_that_is_not_linked_to_it(scene, mode):
    init = (
        f"import ctypes; ctypes.CDLL(__path__[0] + '/libcore.so', ctypes.{mode}); from . import m"
    )
    scene.add("p", {"p/__init__.py": init, "p/m.so": module(imports=["core"]), **under("p", CORE)})
    if mode == "RTLD_GLOBAL":
        scene.works("import p")
    else:
        assert (
            "RTLD_GLOBAL" in only(scene.fails("import p", UNDEFINED), severity="error")["message"]
        )


def test_a_plug_in_may_take_symbols_from_whatever_opens_it(scene):
    plug_in = Library("libplug.so", imports=["from_the_host"])
    scene.add("p", {"p/m.so": module(), **under("p/plugins", plug_in)})
    assert scene.works("import p.m").findings() == []


def test_a_repair_does_not_lead_to_a_copy_that_lacks_the_symbols(scene):
    scene.add("fw", under("fw/lib", CORE))
    scene.add("addon", add_on(core("core_new"), ""), requires=["fw"])
    assert errors(scene.fails("import addon.m", "libcore.so")) == ["undefined-symbol"]
    assert scene.repair(expect=1).changes() == []


def test_a_cxx_symbol_is_seen_behind_a_missing_library_that_has_versions(scene):
    absent = Library("libabsent.so.1", exports=["absent"], version_script="V1 { global: absent; };")
    scene.add("fw", framework())
    members = add_on(CORE) | {"addon/m.so": module(absent, core("_ZN2fw4sizeEl"))}
    scene.add("addon", members, requires=["fw"])
    report = scene.fails("import addon", "libabsent.so.1")
    assert sorted(errors(report)) == ["missing-library", "undefined-symbol"]


def test_the_symbols_of_a_missing_library_are_not_reported_too(scene):
    scene.add("p", {"p/m.so": module(CORE)})
    assert errors(scene.fails("import p.m", "libcore.so")) == ["missing-library"]


@pytest.mark.parametrize("now", [False, True])
def test_a_program_needs_a_function_only_when_it_binds_at_once(stage, now):
    source = "int core_new(void); int later(void) { return core_new(); }"
    flags = ["-Wl,-z,now" if now else "-Wl,-z,lazy"]
    tool = Program(needs=[core("core_new")], source=source, runpath="$ORIGIN", flags=flags)
    path = tool.write(stage.folder / "tool")
    CORE.write(stage.folder / "libcore.so")
    assert (run_isolated(path).code != 0) == now
    report = stage.check(path, expect=int(now))
    assert graded(report, "libcore.so") == ({("undefined-symbol", "error")} if now else set())


def test_a_repair_does_not_lead_to_a_copy_that_lacks_the_version(scene):
    old, new = (core("core", version_script=f"V{n} {{ global: core; }};") for n in (1, 2))
    scene.add("fw", under("fw/lib", old))
    scene.add("addon", add_on(new, ""), requires=["fw"])
    assert errors(scene.fails("import addon.m", "libcore.so")) == ["missing-version"]
    assert scene.repair(expect=1).changes() == []
