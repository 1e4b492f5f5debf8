"""What an import loads first, as its Python source shows, and what that excuses."""

import textwrap

import pytest

from fixtures.binaries import Library, Program
from fixtures.loader import run
from tests.e2e.imported import CORE, errors, framework, graded, module
from tests.e2e.stage import CUBLAS, NOT_FOUND, only, under

LOAD = "import ctypes\nctypes.CDLL(__path__[0] + '/lib/libcore.so')\n"
SECOND_TRY = textwrap.indent(LOAD + "from . import m", "    ")


@pytest.mark.parametrize(
    ("scripts", "works"),
    [
        ({"__init__": "import fw\nfrom . import m"}, True),
        ({"__init__": "from fw import m as base\nimport addon.m"}, True),
        ({"__init__": "from . import setup, m", "setup": "import fw"}, True),
        ({"__init__": "def start():\n    import fw\nstart()\nfrom . import m"}, True),
        ({"__init__": "import fw"}, True),
        ({"__init__": "", "ops": "import fw\nfrom . import m"}, True),
        ({"__init__": "from . import m\nimport fw"}, False),
        ({"__init__": "def start():\n    import fw\nfrom . import m"}, False),
        ({"__init__": "# import fw\n'import fw'\nfrom . import m"}, False),
        ({"__init__": "from . import m", "ops": "import fw\nfrom . import m"}, False),
        ({"__init__": ""}, False),
    ],
)
def test_a_framework_counts_only_if_it_is_imported_first(scene, scripts, works):
    scene.add("fw", framework())
    members = {f"addon/{name}.py": text for name, text in scripts.items()}
    scene.add("addon", {**members, "addon/m.so": module(CORE)}, requires=[] if works else ["fw"])
    code = "import addon.ops" if "ops" in scripts else "import addon.m"
    if works:
        assert graded(scene.works(code), "libcore.so") == {("loaded-first", "note")}
        assert scene.repair().changes() == []
    else:
        assert errors(scene.fails(code, NOT_FOUND)) == ["off-path"]
        scene.repair()
        scene.works(code)


def test_only_the_modules_that_the_import_reaches_count(scene):
    scene.add("fw", framework(init=""))
    members = {"addon/__init__.py": "import fw; from . import m", "addon/m.so": module(CORE)}
    scene.add("addon", members, requires=["fw"])
    assert errors(scene.fails("import addon", NOT_FOUND)) == ["off-path"]


@pytest.mark.parametrize(
    "scripts",
    [
        {"__init__": LOAD + "from . import m"},
        {"__init__": f"if not __path__:\n    from . import m\nelse:\n{SECOND_TRY}"},
        {"__init__": f"try:\n    from . import m\nexcept ImportError:\n{SECOND_TRY}"},
        {
            "__init__": "from .tools import bring\nbring('libcore')\nfrom . import m",
            "tools": "import ctypes, os\ndef bring(name):\n"
            "    ctypes.CDLL(f'{os.path.dirname(__file__)}/lib/{name}.so')",
        },
    ],
)
def test_a_library_loaded_by_path_is_a_warning_that_a_repair_cures(scene, scripts):
    members = {f"p/{name}.py": text for name, text in scripts.items()}
    wheel = scene.add("p", {**members, "p/m.so": module(CORE), **under("p/lib", CORE)})
    for report in scene.works("import p"), scene.stage.check(wheel, expect=0):
        assert graded(report, "libcore.so") == {("off-path", "warning")}
    scene.repair()
    assert scene.works("import p").findings() == []


@pytest.mark.parametrize(
    "init",
    [
        "from . import m\n" + LOAD,
        f"if __path__:\n    from . import m\n{LOAD}from . import m",
        "NAME = 'libcore.so'\nfrom . import m",
    ],
)
def test_a_late_load_or_a_bare_string_excuses_nothing(scene, init):
    scene.add("p", {"p/__init__.py": init, "p/m.so": module(CORE), **under("p/lib", CORE)})
    assert errors(scene.fails("import p", NOT_FOUND)) == ["off-path"]


@pytest.mark.parametrize(
    ("fields", "saying", "code"),
    [
        ({"needs": ["libabsent.so.1"]}, NOT_FOUND, "missing-library"),
        ({"imports": ["absent"]}, "undefined symbol", "undefined-symbol"),
    ],
)
def test_a_library_loaded_by_path_must_itself_load_and_bind(scene, fields, saying, code):
    library = Library("libcore.so", **fields)
    scene.add("p", {"p/__init__.py": LOAD, "p/m.so": module(), **under("p/lib", library)})
    assert errors(scene.fails("import p", saying)) == [code]


@pytest.mark.parametrize("guarded", [False, True])
def test_one_module_of_many_is_an_error_if_the_package_needs_it(scene, guarded):
    init = (
        "try:\n    from . import m\nexcept ImportError:\n    pass" if guarded else "from . import m"
    )
    others = {f"p/n{n}.so": module(name=f"n{n}") for n in range(3)}
    scene.add("p", {"p/__init__.py": init, "p/m.so": module(needs=["libabsent.so.1"]), **others})
    report = scene.works("import p") if guarded else scene.fails("import p", NOT_FOUND)
    assert only(report, library="libabsent.so.1")["severity"] == ("warning" if guarded else "error")


@pytest.mark.parametrize(("name", "severity"), [("torchcodec", "note"), ("other", "warning")])
def test_only_the_catalog_makes_builds_alternatives(scene, name, severity):
    host = scene.stage.new_folder("host")
    builds = {
        f"p/libtorchcodec_core{n}.so": Library(needs=[f"libmedia.so.{n}"], runpath=str(host))
        for n in (4, 5, 6)
    }
    init = """import ctypes
for n in 6, 5, 4:
    try:
        ctypes.CDLL(f"{__path__[0]}/libtorchcodec_core{n}.so")
        break
    except OSError:
        pass
else:
    raise ImportError("no build loads")
"""
    scene.add(name, {"p/__init__.py": init, **builds})
    scene.fails("import p", "no build loads")
    Library("libmedia.so.5").write(host / "libmedia.so.5")
    assert graded(scene.works("import p"), "libmedia.so.4") == {("missing-library", severity)}


@pytest.mark.parametrize("versioned", [True, False])
@pytest.mark.parametrize("imports_first", [False, True])
def test_the_order_of_imports_decides_between_two_copies(scene, versioned, imports_first):
    scripts = ["V1 { global: f; };", "V1 { global: f; }; V2 { global: g; };"]
    old, new = (
        Library("librt2.so.6", exports=exports, version_script=script if versioned else None)
        for exports, script in zip((["f"], ["f", "g"]), scripts, strict=True)
    )
    for name, copy, init in ("first", old, ""), ("second", new, "import first.m" * imports_first):
        members = {f"{name}/__init__.py": init, f"{name}/m.so": module(copy, runpath="$ORIGIN")}
        scene.add(name, members | under(name, copy))
    scene.environment.run("import first.m, second.m").failed()
    if imports_first:
        scene.fails("import second.m", "second/m.so")
        return
    finding = only(scene.works("import second.m, first.m"), code="import-order")
    assert finding["severity"] == "warning"
    assert "second.m fails if first.m is imported before it" in finding["message"]


@pytest.mark.parametrize(("argument", "severity"), [("'cublas'", "warning"), ("'other'", "error")])
def test_a_loading_call_may_take_the_short_name_of_a_catalog_library(stage, argument, severity):
    init = f"import finder\nfinder.load_dynamic_lib({argument})\nNAME = 'cublas'\nfrom . import m"
    members = {"p/__init__.py": init, "p/m.so": module(CUBLAS)}
    wheel = stage.wheel("p", members, requires=["nvidia-cublas-cu11"])
    report = stage.check(wheel, expect=int(severity == "error"))
    assert graded(report, "libcublas.so.11") == {("off-path", severity)}


def test_a_provider_may_have_another_load_its_own_library_first(scene):
    def provider(name, library, first):
        load = f"ctypes.CDLL(__path__[0] + '/{library.soname}')"
        init = f"import ctypes\ndef load_library():\n    {first}\n    {load}"
        scene.add(name, {f"{name}/__init__.py": init, **under(name, library)})

    top = Library("libtop.so", needs=[CORE])
    provider("base", CORE, "pass")
    provider("top", top, "import base; base.load_library()")
    init = "import top; top.load_library(); from . import m"
    scene.add("p", {"p/__init__.py": init, "p/m.so": module(top)}, requires=["top"])
    assert graded(scene.works("import p"), "libtop.so") == {("off-path", "warning")}


@pytest.mark.parametrize("preloads", [True, False])
def test_a_dlopen_after_the_import_finds_what_the_import_loaded(scene, preloads):
    part = Library("libnvrtc-builtins.so.12.4")
    source = f'#include <dlfcn.h>\nint late(void) {{ return !!dlopen("{part.soname}", 2); }}'
    nvrtc = Library("libnvrtc.so.12", exports=["nvrtc"], source=source)
    init = "from . import m\n" + LOAD.replace("libcore.so", part.soname) * preloads
    members = {"p/m.so": module(nvrtc, runpath="$ORIGIN"), **under("p", nvrtc)}
    scene.add("p", {"p/__init__.py": init, **members, **under("p/lib", part)})
    code = "import p, ctypes; assert ctypes.CDLL(p.m.__file__).late()"
    report = scene.works(code) if preloads else scene.fails(code, "AssertionError")
    assert graded(report, part.soname) == {("off-path", "note" if preloads else "error")}
    scene.repair()
    scene.works(code, "--strict")


def test_a_helper_program_that_misses_the_preload_is_a_warning(scene):
    middle = Library("libmiddle.so", exports=["middle"], needs=[CORE], imports=["core"])
    members = {
        "p/m.so": module(middle, runpath="$ORIGIN"),
        "p/helper": Program(needs=[middle], runpath="$ORIGIN"),
    }
    scene.add(
        "p",
        {
            "p/__init__.py": LOAD + "from . import m",
            **members,
            **under("p", middle),
            **under("p/lib", CORE),
        },
    )
    helper = scene.site / "p/helper"
    helper.chmod(0o755)
    run([helper]).failed(NOT_FOUND)
    assert graded(scene.works("import p"), "libcore.so") == {("off-path", "warning")}
    scene.repair()
    run([helper]).succeeded()
