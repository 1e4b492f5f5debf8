"""What reading can show about an import, and what it leaves unverified. Python judges each row."""

import json
import struct

import pytest

from fixtures.binaries import Library, Program
from fixtures.loader import run
from tests.e2e.imported import CORE, SUFFIX, errors, module
from tests.e2e.stage import NOT_FOUND, only, under

ABSENT = "libabsent.so.1"
HEAD = "import ctypes, glob, os, sys\nLIB = __path__[0] + '/lib/'\n"
LOAD = "ctypes.CDLL(LIB + 'libcore.so')"
OTHER = {"p/other.so": module(name="other")}


def weight(finding):
    return finding["severity"], finding["reach"], finding["cause"], finding["import"]


def tls_library(size, alignment=8, **fields):
    attributes = f'tls_model("initial-exec"), aligned({alignment})'
    source = f"__thread char b[{size}] __attribute__(({attributes})); char *f(void) {{ return b; }}"
    return Library("libtls.so", source=source, **fields)


@pytest.mark.parametrize(
    ("init", "expected"),
    [
        ("from . import m", ("error", "required", "absent", "p")),
        (
            "if len(__path__):\n from . import m\nelse:\n from . import m",
            ("error", "required", "absent", "p"),
        ),
        ("if not __path__:\n from . import m", ("warning", "optional", "absent", "p.m")),
        (
            "def f():\n if __path__: return\n from . import m\nf()",
            ("warning", "optional", "absent", "p.m"),
        ),
        (
            "try: from . import m\nexcept ImportError: pass",
            ("warning", "optional", "absent", "p.m"),
        ),
        ("", ("warning", "optional", "absent", "p.m")),
    ],
)
def test_the_reach_of_a_module(scene, init, expected):
    scene.add("p", {"p/__init__.py": init, "p/m.so": module(needs=[ABSENT]), **OTHER})
    is_error = expected[0] == "error"
    report = scene.fails("import p", NOT_FOUND) if is_error else scene.works("import p")
    assert weight(only(report, library=ABSENT)) == expected
    text = scene.stage.wheelfix("check", scene.prefix).stdout
    assert f"{expected[1]}, {expected[2]}: import {expected[3]}" in text
    assert ("wheelfix check --import p.m " in text) != is_error


def test_an_empty_top_package_does_not_make_its_subpackage_required(scene):
    members = {"p/sub/__init__.py": "from . import m", "p/sub/m.so": module(needs=[ABSENT])}
    scene.add("p", {"p/__init__.py": "", **members, **OTHER})
    assert weight(only(scene.works("import p"))) == ("warning", "optional", "absent", "p.sub.m")


def test_each_package_that_lacks_a_library_has_its_import_named(scene):
    for name in "pq":
        members = {f"{name}/m.so": module(needs=[ABSENT]), f"{name}/n.so": module(name="n")}
        scene.add(name, members)
    assert {each["import"] for each in scene.works("import p.n, q.n").findings()} == {"p.m", "q.m"}


@pytest.mark.parametrize(
    ("source", "works"),
    [
        (LOAD, True),
        ("for each in glob.glob(LIB + '*.so*'): ctypes.CDLL(each)", True),
        ("for each in os.listdir(LIB): ctypes.cdll.LoadLibrary(LIB + each)", True),
        ("from ctypes import CDLL as load\nload(LIB + 'libcore.so')", True),
        ("load = ctypes.CDLL\nload(LIB + 'libcore.so')", True),
        (f"if sys.platform.find('win') == -1: {LOAD}", True),
        (f"if os.getenv('NEVER'): {LOAD}", False),
    ],
)
def test_a_possible_preload_is_unverified_and_a_repair_settles_it(scene, source, works):
    init = f"{HEAD}{source}\nfrom . import m"
    scene.add("p", {"p/__init__.py": init, "p/m.so": module(CORE), **under("p/lib", CORE)})
    assert (scene.environment.run("import p").code == 0) == works
    finding = only(scene.stage.check(scene.prefix, expect=0))
    assert weight(finding) == ("warning", "required", "unverified", "p")
    assert finding["confirm"].startswith("wheelfix check --import p ")
    scene.repair()
    scene.works("import p", "--strict")


@pytest.mark.parametrize("load", ["ctypes.CDLL('libc.so.6')", "ctypes.CDLL(LIB + 'libother.so')"])
def test_a_string_that_cannot_reach_the_load_excuses_nothing(scene, load):
    init = f"{HEAD}{load}\nTITLE = 'core'\nfrom . import m"
    libraries = under("p/lib", CORE, Library("libother.so"))
    scene.add("p", {"p/__init__.py": init, "p/m.so": module(CORE), **libraries})
    assert errors(scene.fails("import p", NOT_FOUND)) == ["off-path"]


@pytest.mark.parametrize(
    ("symbol", "expected"),
    [("frame_new", ("error", "broken")), ("else_new", ("warning", "unverified"))],
)
def test_a_symbol_that_has_the_name_of_a_needed_library_is_that_librarys(scene, symbol, expected):
    """As torchaudio 2.11 on torch 2.9. Any other symbol may be for the opener to supply."""
    frame = Library("libframe.so", exports=["old"])
    add_on = Library("libaddon.so", needs=[frame, CORE], imports=[symbol], rpath="$ORIGIN")
    scripts = {
        "p/__init__.py": "from .util import load\nload(__path__[0] + '/lib/', 'libaddon')",
        "p/util.py": "import ctypes\ndef load(lib, name): ctypes.CDLL(lib + name + '.so')",
    }
    scene.add("p", {**scripts, **under("p/lib", add_on, frame, CORE)})
    scene.environment.run("import p").failed(f"undefined symbol: {symbol}")
    report = scene.stage.check(scene.prefix, expect=int(expected[0] == "error"))
    finding = only(report, code="undefined-symbol")
    assert (finding["severity"], finding["cause"]) == expected


def test_a_string_does_not_show_that_a_library_is_opened(scene):
    init = f"{HEAD}def load(path): ctypes.CDLL(path)\nPRELOAD = 'libtls.so'"
    scene.add("p", {"p/__init__.py": init, **OTHER, **under("p/lib", tls_library(4096))})
    assert weight(only(scene.works("import p")))[:3] == ("note", "optional", "unverified")


UNCALLED = "int absent(void); int never(void) { return absent(); }"


@pytest.mark.parametrize(
    ("source", "works"),
    [
        ("sys.setdlopenflags(os.RTLD_LAZY)\nfrom . import m", True),
        ("sys.setdlopenflags(0x101)\nfrom . import m", True),
        ("sys.setdlopenflags(os.RTLD_LAZY)\nfrom . import inner", True),
        ("sys.setdlopenflags(sys.getdlopenflags() | os.RTLD_GLOBAL)\nfrom . import m", False),
        (
            "if os.getenv('NO'):\n sys.setdlopenflags(1)\n from . import m\nelse: from . import m",
            False,
        ),
    ],
)
def test_only_the_lazy_bit_makes_binding_lazy(scene, source, works):
    library = Library("libcore.so", exports=["core"], source=UNCALLED, flags=["-Wl,-z,lazy"])
    members = {"p/m.so": module(library, runpath="$ORIGIN"), **under("p", library)}
    scene.add("p", {"p/__init__.py": HEAD + source, "p/inner.py": "from . import m", **members})
    scene.works("import p") if works else scene.fails("import p", "undefined symbol")


@pytest.mark.parametrize(
    ("mode", "flags", "works"),
    [
        (", 0x100", [], True),
        (", mode=ctypes.RTLD_GLOBAL", [], True),
        ("", ["-Wl,-z,global"], False),
    ],
)
def test_only_the_opener_makes_a_library_global(scene, mode, flags, works):
    init = f"{HEAD}ctypes.CDLL(LIB + 'libcore.so'{mode})\nfrom . import m"
    library = Library("libcore.so", exports=["core"], flags=flags)
    scene.add(
        "p", {"p/__init__.py": init, "p/m.so": module(imports=["core"]), **under("p/lib", library)}
    )
    scene.works("import p") if works else scene.fails("import p", "undefined symbol")


@pytest.mark.parametrize("alignment", [64, 128])
def test_static_tls_may_be_aligned_to_64_bytes(scene, alignment):
    library = tls_library(16, alignment)
    scene.add("p", {"p/m.so": module(library, runpath="$ORIGIN"), **under("p", library)})
    if alignment == 64:
        scene.works("import p.m")
    else:
        assert errors(scene.fails("import p.m", "static TLS")) == ["static-tls"]


def test_static_tls_on_aarch64_shows_only_in_the_relocations(stage):
    compiler = "aarch64-linux-gnu-gcc"
    library = tls_library(4000, compiler=compiler)
    library.write(stage.folder / "libtls.so")
    Program(opens=["./libtls.so"], compiler=compiler).write(stage.folder / "opener")
    qemu = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "./opener"]
    run(qemu, cwd=stage.folder).failed("static TLS")
    members = {
        "p/m.abi3.so": module(library, runpath="$ORIGIN", compiler=compiler),
        **under("p", library),
    }
    wheel = stage.wheel("p", members, tag="cp311-abi3-manylinux_2_17_aarch64")
    assert errors(stage.check(wheel, expect=1)) == ["static-tls"]


def test_the_export_hook_is_not_looked_for_before_python_3_15(scene):
    scene.add(
        "p", {"p/__init__.py": "from . import m", "p/m.abi3.so": Library(exports=["PyModExport_m"])}
    )
    assert errors(scene.fails("import p", "PyInit_m")) == ["unloadable-file"]


def test_an_absent_driver_is_a_warning_only_where_the_import_needs_it(scene):
    members = {"p/m.so": module(needs=["libnvoptix.so.1"]), **OTHER}
    scene.add("p", {"p/__init__.py": "", **members})
    assert only(scene.works("import p"))["severity"] == "note"
    scene.add("p", {"p/__init__.py": "from . import m", **members})
    scene.environment.run("import p").failed(NOT_FOUND)
    assert weight(only(scene.stage.check(scene.prefix, expect=0)))[:2] == ("warning", "required")


@pytest.mark.parametrize(
    ("source", "is_held", "expected"),
    [
        ("ctypes.CDLL('libcore.so')", False, ("missing-library", "error")),
        ("NAME = 'libcore.so'\nctypes.cdll.LoadLibrary(NAME)", False, ("missing-library", "error")),
        ("ctypes.CDLL('libcore.so')", True, ("off-path", "error")),
        ("assert ctypes.util.find_library('core')", False, ("missing-library", "warning")),
        ("def f(): ctypes.CDLL('libcore.so')", True, ("off-path", "warning")),
        ("def f(): ctypes.CDLL('libcore.so')", False, None),
        ("try: ctypes.CDLL('libcore.so')\nexcept OSError: pass", False, None),
        ("def f():\n if __name__: return\n ctypes.CDLL('libcore.so')\nf()", False, None),
        ("ctypes.CDLL('libm.so.6'); assert ctypes.util.find_library('m')", False, None),
        ("import holder.m\nctypes.CDLL('libcore.so')", True, None),
    ],
)
def test_a_library_that_python_asks_for_by_name(scene, source, is_held, expected):
    if is_held:
        scene.add(
            "holder", {"holder/m.so": module(CORE, runpath="$ORIGIN"), **under("holder", CORE)}
        )
    scene.add("p", {"p.py": f"import ctypes, ctypes.util\n{source}"})
    failed = scene.environment.run("import p").code != 0
    report = scene.stage.wheelfix("check", "--json", scene.prefix)
    assert [(f["code"], f["severity"]) for f in report.findings()] == [expected] * bool(expected)
    assert failed == (bool(expected) and not source.startswith("def"))
    if expected and is_held:
        folder = only(report)["fix"].partition("LD_LIBRARY_PATH=")[2]
        scene.works("import p; getattr(p, 'f', int)()", env={"LD_LIBRARY_PATH": folder})


@pytest.mark.parametrize("name", ["p/lib/libcore.so.1", "../../libcore.so.1", f"p/m{SUFFIX}"])
@pytest.mark.parametrize(
    ("size", "code"), [(None, "deleted-file"), (0, "unloadable-file"), (3000, "unloadable-file")]
)
def test_a_listed_file_that_is_gone_or_cut_short_is_an_error_wherever_it_lies(
    scene, name, size, code
):
    scene.add("p", OTHER)
    path = scene.site / name
    module().write(path)
    with next(scene.site.glob("p-*/RECORD")).open("a") as record:
        record.write(f"{name},,{path.stat().st_size}\n")
    scene.works("import p.other")
    path.unlink() if size is None else path.write_bytes(path.read_bytes()[:size])
    assert errors(scene.stage.check(scene.prefix, expect=1)) == [code]


def test_the_record_of_a_release_that_was_upgraded_shows_nothing(scene):
    scene.add("p", under("p", Library("libold.so")), version="1")
    (scene.site / "p/libold.so").unlink()
    scene.add("p", OTHER, version="2")
    scene.works("import p.other")


@pytest.mark.parametrize("name", ["RECORD", "__init__.py"])
def test_what_could_not_be_read_gets_a_note(scene, name):
    scene.add("p", {"p/__init__.py": "", "p/m.so": module(needs=[ABSENT]), **OTHER})
    next(scene.site.glob(f"p*/{name}")).write_text("" if name == "RECORD" else "#" * (17 << 20))
    finding = only(scene.works("import p"), code="unreadable-file", severity="note")
    assert finding["files"][0].endswith(name)


def conda_record(scene, name, version, files, depends=()):
    (scene.prefix / "conda-meta").mkdir(exist_ok=True)
    record = {"depends": depends, "files": files}
    (scene.prefix / f"conda-meta/{name}-{version}-0.json").write_text(json.dumps(record))


def test_a_conda_package_at_the_wrong_release_is_named(scene):
    Library("libxmlish-3.2.so").write(scene.prefix / "lib/libxmlish-3.2.so")
    scene.add("p", {"p/m.so": module(needs=["libxmlish-3.3.so"], rpath="$ORIGIN/../../..")})
    conda_record(scene, "xmlish", "3.2.5", ["lib/libxmlish-3.2.so"])
    conda_record(
        scene,
        "p",
        "1",
        [str((scene.site / "p/m.so").relative_to(scene.prefix))],
        ["xmlish >=3.3.0,<3.4.0a0"],
    )
    finding = only(scene.fails("import p.m", NOT_FOUND))
    assert "xmlish 3.2.5" in finding["message"]
    assert finding["commands"][0][-1] == "xmlish>=3.3.0,<3.4.0a0"


@pytest.mark.parametrize("replaced_by_pip", [False, True])
def test_a_library_that_conda_lists_must_be_there(scene, replaced_by_pip):
    scene.add("p", OTHER)
    metadata = ["lib/site-packages/z-1.dist-info/METADATA"] * replaced_by_pip
    conda_record(scene, "z", "1", ["lib/libz9.so.1", *metadata])
    report = scene.stage.check(scene.prefix, expect=int(not replaced_by_pip))
    fixes = [finding["commands"][0][-2:] for finding in report.findings(code="deleted-file")]
    assert fixes == [["--force-reinstall", "z=1=0"]] * (not replaced_by_pip)


@pytest.mark.parametrize("is_needed", [False, True])
def test_a_link_of_conda_that_leads_nowhere_counts_if_it_is_needed(scene, is_needed):
    (scene.prefix / "lib/libz9.so.1").symlink_to("libz9.so.1.2")
    conda_record(scene, "z", "1", ["lib/libz9.so.1"])
    scene.add("p", {**OTHER, "p/n.so": module(name="n", needs=["libz9.so.1"] * is_needed)})
    assert errors(scene.stage.check(scene.prefix, expect=is_needed)) == ["deleted-file"] * is_needed


def test_a_module_that_the_catalog_calls_required(scene):
    init = "if not SETUP:\n    from . import _multiarray_umath"
    core = module(name="_multiarray_umath", needs=["libcblas9.so.3"])
    members = {"numpy/__init__.py": f"SETUP = 0\n{init}", "numpy/_multiarray_umath.so": core}
    scene.add("numpy", {**members, "numpy/m.so": module()}, version="2.0")
    assert only(scene.fails("import numpy", NOT_FOUND))["reach"] == "required"


def test_qts_platform_plug_in_comes_before_its_other_troubles(scene):
    plug_ins = {
        f"PyQt5/plugins/{name}": Library(needs=[f"libabsent{n}.so.1"])
        for n, name in enumerate(["platforms/libqxcb.so", *(f"more/lib{n}.so" for n in range(30))])
    }
    modules = {f"PyQt5/m{n}.so": module(name=f"m{n}", needs=[f"libx{n}.so.1"]) for n in range(20)}
    scene.add("PyQt5", {**plug_ins, **modules, "PyQt5/m.so": module()})
    lines = scene.stage.wheelfix("check", scene.prefix, expect=0).stdout.splitlines()
    assert lines[0].startswith("warning: libabsent0.so.1") and len(lines) <= 12


@pytest.mark.parametrize("has_pyqt", [False, True])
def test_opencvs_qt_beside_pyqt5(scene, has_pyqt):
    plug_in = under("cv2/qt/plugins/platforms", Library("libqxcb.so"))
    scene.add("opencv-python", {"cv2/__init__.py": "", **plug_in}, version="4.10")
    scene.add("PyQt5" if has_pyqt else "PyQt6", OTHER)
    found = scene.works("import cv2").findings(code="import-order")
    assert [each["commands"][1][-1] for each in found] == [
        "opencv-python-headless==4.10"
    ] * has_pyqt


def test_the_tree_lists_each_place_that_was_searched(scene):
    middle = Library("libmiddle.so", needs=[ABSENT], runpath="$ORIGIN/none:$ORIGIN")
    scene.add("p", {"p/m.so": module(middle, rpath="$ORIGIN"), **under("p", middle)})
    text = scene.stage.wheelfix("check", "--tree", "-v", scene.prefix, expect=1).stdout
    assert "p/none (runpath of libmiddle.so): skipped: it does not exist" in text
    assert "p (runpath of libmiddle.so): not there" in text
    assert "ld.so.cache (cache): not there" in text
    assert "$ORIGIN (rpath of m.so): skipped: a file that has a RUNPATH inherits no RPATH" in text


def test_an_ignore_that_matches_nothing_is_a_note(scene):
    scene.add("p", {"p/m.so": module(needs=[ABSENT])})
    options = ["--ignore", "missing-library", "--ignore", "off-path:typo*"]
    assert "off-path:typo*" in only(scene.stage.check(scene.prefix, *options, expect=0))["message"]


def with_tables_after_its_segment(library):
    """Its writable segment ends before the dynamic section, which the same page still maps."""
    content = bytearray(library.compile())
    (start,), (count,) = struct.unpack_from("Q", content, 32), struct.unpack_from("H", content, 56)
    for header in range(start, start + 56 * count, 56):
        if struct.unpack_from("II", content, header) == (1, 6):  # PT_LOAD, to read and write
            struct.pack_into("QQ", content, header + 32, 8, 8)
    return bytes(content)


def test_what_the_loader_maps_beyond_a_segment_is_read_and_not_edited(scene):
    odd = Library("libodd.so", needs=[CORE], flags=["-Wl,-z,norelro"])
    members = {"p/m.so": module(odd, runpath="$ORIGIN"), **under("p/lib", CORE)}
    scene.add("p", {**members, "p/libodd.so": with_tables_after_its_segment(odd)})
    finding = only(scene.fails("import p.m", "libcore.so"), severity="error")
    assert (finding["files"], finding["commands"]) == (["p/libodd.so"], [])
    scene.works("import p.m", env={"LD_LIBRARY_PATH": scene.site / "p/lib"})


def test_a_replaced_library_of_ctypes_is_a_doubt_until_the_import_is_run(scene):
    binding = "import ctypes\nctypes.CDLL(__path__[0] + '/libcore.so').core"
    members = {"p/__init__.py": "import p_raw", "p_raw/__init__.py": binding}
    scene.add("p", {**members, **under("p_raw", CORE)})
    Library(source="char other[9000] = {1};").write(scene.site / "p_raw/libcore.so")
    finding = only(scene.stage.check(scene.prefix, expect=0))
    assert weight(finding) == ("warning", "required", "unverified", "p")
    assert errors(scene.fails("import p", "undefined symbol", "--import", "p")) == [finding["code"]]
