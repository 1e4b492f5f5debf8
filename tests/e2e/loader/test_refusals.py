"""Files that are found, and that the loader or Python's importer still refuses."""

import sys

import pytest

from fixtures.binaries import Library, Module
from tests.e2e.imported import CORE, SUFFIX, Scene, errors, module
from tests.e2e.stage import only, under

ABSENT = "No module named"
MACHINE = SUFFIX.removesuffix(".so").split("-", 2)[2]
VERSION = f"{sys.version_info.major}{sys.version_info.minor}"


def with_tls(size, model="initial-exec", name="libtls.so"):
    source = f'static __thread char b[{size}] __attribute__((tls_model("{model}")));'
    return Library(name, source=source + "char *block(void) { return b; }")


def user_of(*libraries):
    return {"p/m.so": module(*libraries, runpath="$ORIGIN"), **under("p", *libraries)}


@pytest.mark.parametrize("sizes", [[1024], [1600], [1800], [65536], [900, 900], [700, 700]])
def test_static_tls_fails_where_the_loader_says_so(scene, sizes):
    scene.add("p", user_of(*(with_tls(size, name=f"libtls{n}.so") for n, size in enumerate(sizes))))
    if sum(sizes) < 1700:
        scene.works("import p.m")
        return
    finding = only(scene.fails("import p.m", "static TLS"), code="static-tls")
    tunable = next(word for word in finding["fix"].split() if word.startswith("GLIBC_TUNABLES="))
    scene.works("import p.m", env=dict([tunable.rstrip(",").split("=", 1)]))


def test_dynamic_tls_has_no_limit(scene):
    scene.add("p", user_of(with_tls(65536, "global-dynamic")))
    scene.works("import p.m")


def test_a_library_that_may_not_be_opened(scene):
    scene.add("p", user_of(Library("libfixed.so", flags=["-Wl,-z,nodlopen"])))
    assert errors(scene.fails("import p.m", "cannot be dlopen()ed")) == ["unloadable-file"]


@pytest.mark.parametrize("offset", [6, 7, 8, 12])
def test_a_header_that_the_loader_refuses(scene, offset):
    data = bytearray(module().compile())
    data[offset] = 9
    scene.add("p", {"p/m.so": bytes(data)})
    assert errors(scene.fails("import p.m", "ImportError")) == ["unloadable-file"]


def test_a_library_without_the_version_table_that_was_linked_against(scene):
    linked = Library("libx.so.1", exports=["x"], version_script="V1 { global: x; };")
    bare = Library("libx.so.1", exports=["x"], flags=["-nostdlib"])
    scene.add("p", user_of(linked) | under("p", bare))
    assert errors(scene.fails("import p.m", "Inconsistency detected")) == ["missing-version"]


OTHER_BUILDS = {
    f"m.cpython-36m-{MACHINE}.so": (module(), "python3.6"),
    f"m.cpython-{VERSION}t-{MACHINE}.so": (module(), "t, so"),
    f"m.pypy39-pp73-{MACHINE}.so": (module(), "pypy3.9"),
    f"m.cpython-{VERSION}-{MACHINE.replace('gnu', 'musl')}.so": (module(), "musl"),
    f"m.cpython-{VERSION}-darwin.so": (b"\xcf\xfa\xed\xfe" + bytes(99), "macOS"),
    f"m.cp{VERSION}-win_amd64.pyd": (b"MZ" + bytes(99), "Windows"),
}


@pytest.mark.parametrize("name", OTHER_BUILDS)
def test_a_build_for_another_interpreter_counts_until_the_right_one_is_there(scene, name):
    content, word = OTHER_BUILDS[name]
    scene.add("p", {"p/__init__.py": "from . import m", f"p/{name}": content})
    finding = only(scene.fails("import p", "cannot import name"), severity="error")
    assert finding["code"] == "wrong-build"
    assert word in finding["message"]
    module().write(scene.site / f"p/m{SUFFIX}")
    assert scene.works("import p").findings(code="wrong-build") == []


@pytest.mark.parametrize(
    "members",
    [
        {"p/__init__.py": "from . import m", "p/m.py": ""},
        {
            "p/__init__.py": "try:\n    from . import m\nexcept ImportError:\n    pass",
            "p/n.so": module(name="n"),
        },
    ],
)
def test_a_build_that_the_package_can_do_without_is_a_warning(scene, members):
    scene.add("p", {**members, f"p/m.cpython-36m-{MACHINE}.so": module()})
    assert only(scene.works("import p"), code="wrong-build")["severity"] == "warning"


@pytest.mark.parametrize("name", [f"m{SUFFIX}", "m.abi3.so", "m.so"])
@pytest.mark.parametrize(
    ("keep", "code"), [(None, "deleted-file"), (0, "unloadable-file"), (100, "unloadable-file")]
)
def test_a_module_that_is_gone_or_cut_short(scene, name, keep, code):
    scene.add("p", {f"p/{name}": module(), "p/__init__.py": "import p.m"})
    scene.works("import p")
    path = scene.site / "p" / name
    if keep is None:
        path.unlink()
    else:
        path.write_bytes(path.read_bytes()[:keep])
    assert errors(scene.fails("import p", "Error")) == [code]


def test_a_library_that_is_loaded_by_path_and_gone(scene):
    init = "import ctypes; ctypes.CDLL(__path__[0] + '/libcore.so')"
    scene.add("p", {"p/__init__.py": init, **under("p", CORE)})
    (scene.site / "p/libcore.so").unlink()
    assert errors(scene.fails("import p", "OSError")) == ["deleted-file"]


def test_a_file_without_its_hook_is_an_error_only_if_it_is_imported(scene):
    scene.add("p", {f"p/m{SUFFIX}": module(name="other"), "p/__init__.py": ""})
    scene.works("import p")
    (scene.site / "p/__init__.py").write_text("from . import m")
    assert errors(scene.fails("import p", "module export function")) == ["unloadable-file"]


@pytest.mark.parametrize(
    ("name", "hook", "code"),
    [("p/__init__.so", "_p", "import p"), ("p/é.so", "U_9ca", "import p.é")],
)
def test_every_form_of_module_is_an_entry_point(scene, name, hook, code):
    renaming = [] if hook == "_p" else [f"-DPyInit_p=PyInit{hook}"]
    broken = Module("p", needs=[CORE], flags=renaming)
    scene.add("p", {name: broken, **under("p/lib", CORE, Library("libother.so"))})
    assert errors(scene.fails(code, "libcore.so")) == ["off-path"]
    scene.repair()
    scene.works(code)


@pytest.mark.parametrize(
    ("soname", "severity"), [("libstranger.so", "warning"), ("libcore.so", "note")]
)
def test_a_library_for_ctypes_that_was_replaced_is_unverified(scene, soname, severity):
    init = "import ctypes; ctypes.CDLL(__path__[0] + '/libcore.so').core()"
    scene.add("p", {"p/__init__.py": init, **under("p", CORE)})
    Library(soname, exports=["stranger"], strings=["x" * 9000]).write(scene.site / "p/libcore.so")
    scene.environment.run("import p").failed("undefined symbol: core")
    finding = only(scene.stage.check(scene.prefix, expect=0), code="unloadable-file")
    assert (finding["severity"], finding["cause"], finding["import"]) == (
        severity,
        "unverified",
        "p",
    )


def test_a_target_folder_is_held_to_the_interpreter_that_is_named(stage):
    site = stage.site(stage.wheel("p", {f"p/m.cpython-36m-{MACHINE}.so": module()}))
    assert "--python" in only(stage.check(site, expect=0), severity="note")["fix"]
    assert errors(stage.check(site, "--python", Scene(stage).environment.python, expect=1)) == [
        "wrong-build"
    ]
