"""What a wheel needs on its user's machine, beyond the libraries that it links."""

import json
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
from packaging.metadata import Metadata

from fixtures.binaries import Library, Module, Program
from fixtures.loader import run
from fixtures.tree import write_tree
from fixtures.wheels import PLATFORM, read_members
from tests.e2e.release.machines import copies, machine
from tests.e2e.stage import EXT, LEAF, calling, ext, only, open_by_path, under, unfixed

LATE = Library("liblate.so.3", **calling(LEAF))
COUNTER = Library("libcount.so.1", source="int count(void) { static int n; return ++n; }")
LICENCES = "app-1.0.dist-info/licenses/"

# --include


@pytest.mark.parametrize("name", ["liblate.so", "liblate.so.3", LEAF.soname])
@pytest.mark.parametrize("opener", ["module", "copy"])
def test_an_included_library_is_in_reach_under_each_of_its_names(stage, opener, name):
    engine = Library("libengine.so.1", opens=[name])
    folder = machine(stage, LEAF, LATE, engine)
    (folder / "liblate.so").symlink_to(LATE.soname)
    module = ext(LEAF, opens=[name]) if opener == "module" else ext(LEAF, engine)
    words = [stage.app(module), "--bundle", "--strict", f"--ldpaths={folder}"]
    without, included = (stage.repaired(*words, *more) for more in ([], ["--include=libl*"]))
    shutil.rmtree(folder)
    stage.load(without).failed(name)
    assert stage.load(included).succeeded() == "2"


def test_on_musl_an_included_library_is_loaded_first(stage):
    musl = {"compiler": "musl-gcc", "flags": ["-Wl,--no-as-needed"]}
    wheel = stage.wheel("app", {"libapp.so": Library(opens=[LEAF.soname], **musl)})
    folder = machine(stage, replace(LEAF, **musl))
    site = stage.site(
        stage.repaired(wheel, "--bundle", "--include=libleaf*", f"--ldpaths={folder}")
    )
    opener = Program(opens=[str(site / "libapp.so")], **musl).write(stage.folder / "opener")
    run([opener], {}).succeeded()


@pytest.mark.parametrize(
    ("members", "is_linked"),
    [
        ({"app/__init__.py": "from . import _ext\n{}('libleaf.so.1')"}, False),
        ({"app/__init__.py": "from . import _ext\n{}('libleaf.so.1')"}, True),
        ({"app/__init__.py": "from . import _ext\n{}('lib%s.so.1' % 'leaf')"}, False),
        ({"app/late.py": "from . import _ext\n{}('libleaf.so.1')"}, False),
    ],
)
def test_a_library_that_python_opens_by_name(stage, members, is_linked):
    ((name, text),) = members.items()
    source = "import ctypes\n" + text.format("leaf = ctypes.CDLL")
    wheel = stage.app(ext(*[LEAF] * is_linked), {name: source})
    words = ["--bundle", f"--ldpaths={machine(stage, LEAF)}", wheel]
    if not is_linked and "%" not in text:
        assert "--include libleaf.so.1" in only(stage.repair(*words), severity="warning")["fix"]
    report = stage.repair(*words, "--strict", *["--include=libleaf*"] * (not is_linked))
    module = name.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    code = f"from {module} import leaf; print(leaf.leaf())"
    assert stage.load(*report.outputs, code=code).succeeded() == "2"


@pytest.mark.parametrize(
    ("source", "code"),
    [
        ("ctypes.CDLL('libleaf.so.1')\nfrom . import _ext", "off-path"),
        ("ctypes.CDLL(ctypes.util.find_library('leaf'))", "missing-library"),
    ],
)
def test_a_copy_that_python_cannot_reach_is_a_warning(stage, source, code):
    wheel = stage.app(ext(), {"app/__init__.py": f"import ctypes.util\n{source}"})
    words = ["--strict", "--include=libleaf*", f"--ldpaths={machine(stage, LEAF)}", wheel]
    assert unfixed(stage.withheld(*words)) == {(code, LEAF.soname)}


@pytest.mark.parametrize(
    ("source", "is_told"),
    [
        ("ctypes.CDLL('libnowhere.so.1')", True),
        ("if ctypes.__name__ == 'other': ctypes.CDLL('libnowhere.so.1')", False),
        ("ctypes.CDLL('libm.so.6'); ctypes.CDLL('libcuda.so.1')", False),
    ],
)
def test_a_library_that_the_import_opens_and_nothing_has_is_a_warning(stage, source, is_told):
    wheel = stage.app(ext(), {"app/__init__.py": f"import ctypes\n{source}"})
    told = {("missing-library", "libnowhere.so.1")} if is_told else set()
    assert unfixed(stage.repair("--bundle", wheel)) == told


def test_a_pure_wheel_does_not_drop_an_include_in_silence(stage):
    wheel = stage.wheel("pure", {"pure.py": ""}, tag="py3-none-any")
    report = stage.repair("--bundle", "--allow-pure-python-wheel", "--include=libleaf*", wheel)
    assert "--add-file" in only(report, severity="warning")["fix"]


def test_a_pattern_that_matches_nothing_is_a_warning(stage):
    report = stage.repair("--bundle", "--include=libtypo*", stage.app(ext()))
    assert "libtypo*" in only(report, severity="warning")["message"]


# --add-file


def test_added_plug_ins_share_the_copies_and_keep_their_modes(stage):
    plug_in = Library(needs=[COUNTER], imports=["count"], exports=["plug"], runpath="$ORIGIN/..")
    folder = machine(stage, COUNTER)
    write_tree(
        folder, {"plugins/one.so": plug_in, "plugins/data/index": "one", "plugins/empty": ""}
    )
    (folder / "plugins/data/index").chmod(0o640)
    (folder / "plugins/link").symlink_to("data/index")
    wheel = stage.app(Module("_ext", needs=[COUNTER], imports=["count"], runpath=str(folder)))
    words = ["--bundle", "--strict", f"--add-file={folder}/plugins=app/plugins", wheel]
    output, again = (stage.wheelfix.repair(*words, "-w", f"j{n}", f"-j{n}")[0] for n in (1, 3))
    shutil.rmtree(folder)

    assert output.read_bytes() == again.read_bytes()
    code = (
        "import app._ext as e, ctypes as c; print(e.value(), c.CDLL(e.__file__[:-7] + '%s').plug())"
    )
    assert stage.load(output, code=code % "plugins/one.so").succeeded() == "1 2"
    with zipfile.ZipFile(output) as archive:
        modes = {info.filename: info.external_attr >> 16 & 0o777 for info in archive.infolist()}
        assert (archive.read("app/plugins/link"), archive.read("app/plugins/empty")) == (
            b"one",
            b"",
        )
    assert (modes["app/plugins/one.so"], modes["app/plugins/data/index"]) == (0o755, 0o640)


def test_an_added_library_makes_a_pure_wheel_one_for_a_platform(stage):
    folder = machine(stage, LATE, LEAF)
    wheel = stage.wheel("app", {"app/__init__.py": ""}, tag="py3-none-any", purelib=True)
    words = ["--strict", f"--ldpaths={folder}", f"--add-file={folder / LATE.soname}=app/", wheel]
    (output,) = stage.wheelfix.repair("--bundle", *words)
    assert "manylinux" in output.name
    stage.install(output).run(open_by_path(f"app/{LATE.soname}")).succeeded()


def test_an_added_library_is_not_bundled_again(stage):
    folder = machine(stage, LEAF)
    words = [f"--add-file={folder / LEAF.soname}=app/lib/", stage.app(ext(LEAF, rpath=str(folder)))]
    (output,) = stage.wheelfix.repair("--bundle", *words)
    assert (copies(output), stage.load(output).succeeded()) == ([], "2")


@pytest.mark.parametrize(
    ("assignment", "complaint"),
    [
        ("file=../file", "'..'"),
        ("file=/file", "from the wheel's root"),
        ("file=app-1.0.dist-info/file", ".dist-info"),
        ("file=app-1.0.data/lib/file", "must lie in"),
        (f"file={EXT}", "has that name"),
        (f"file={EXT}/file", "has that name"),
        (f"file=app-1.0.data/platlib/{EXT}", "has that name"),
        ("file=app", "has that name"),
        ("absent=app/file", "absent: cannot read"),
        ("loop=app/loop", "leads back"),
    ],
)
def test_a_bad_addition_is_a_usage_error(stage, assignment, complaint):
    write_tree(stage.folder, {"file": "", "loop/file": ""})
    (stage.folder / "loop/self").symlink_to(".")
    report = stage.wheelfix("--bundle", "--add-file", assignment, stage.app(ext()), expect=2)
    assert complaint in report.stderr
    assert not (stage.folder / "wheelhouse").exists()


# Libraries that belong to their host


def test_libglvnd_is_left_to_the_host(stage):
    egl = Library("libEGL.so.1", exports=["eglInitialize"])
    report = stage.repair(
        "--bundle", "--strict", stage.app(ext(egl, rpath=str(machine(stage, egl))))
    )
    assert (copies(*report.outputs), only(report, code="host-library")["severity"]) == ([], "note")
    assert "manylinux" in report.outputs[0].name


@pytest.mark.parametrize(("option", "count"), [("--exclude", 0), ("--include", 2)])
def test_an_mpi_needs_a_choice(stage, option, count):
    part = Library("libopen-pal.so.40")
    mpi = Library("libmpi.so.40", needs=[part])
    words = [f"--ldpaths={machine(stage, mpi, part)}", stage.app(ext(mpi))]
    assert f"{option} libmpi.so.40" in only(stage.withheld(*words), severity="error")["fix"]
    (output,) = stage.wheelfix.repair("--bundle", option, mpi.soname, *words)
    assert len([name for name in copies(output) if name != mpi.soname]) == count


def test_a_built_in_path_is_named_with_its_setting(stage):
    plug_ins = write_tree(stage.folder / "lib/sasl2", {"libplain.so": Library()})
    sasl = Library("libsasl2.so.2", strings=[f"/etc/sasl:{plug_ins}", "/usr/share/locale"])
    wheel = stage.app(ext(sasl, rpath=str(machine(stage, sasl))))
    finding = only(stage.withheld("--strict", wheel), code="built-in-path")
    assert f"({plug_ins})" in finding["message"] and "SASL_PATH" in finding["fix"]
    stage.wheelfix("--bundle", "--strict", f"--add-file={plug_ins}=app/sasl2", wheel, expect=0)
    plain = stage.app(ext(sasl, rpath=str(machine(stage, replace(sasl, strings=[])))))
    stage.repair("--bundle", "--strict", plain)


# Licences


def licence_texts(wheel: Path) -> dict[str, bytes]:
    members = read_members(wheel).items()
    return {name.removeprefix(LICENCES): text for name, text in members if LICENCES in name}


@pytest.mark.skipif(not shutil.which("dpkg-query"), reason="it takes a library from dpkg")
@pytest.mark.parametrize("version", ["2.1", "2.4"])
def test_debians_licence_comes_with_the_texts_that_it_refers_to(stage, version):
    """wheelfix itself needs libdeflate and Nettle."""
    head = {
        ".dist-info/METADATA": f"Metadata-Version: {version}\nName: app\nVersion: 1.0\n\nText\n"
    }
    module = ext(flags=["-Wl,--no-as-needed", "-ldeflate", "-lnettle"])
    report = stage.repair("--bundle", stage.app(module, head))
    texts = licence_texts(*report.outputs)
    for name in ("doc/libdeflate0/copyright", "common-licenses/GPL-2"):
        assert (
            texts[f"bundled/{name.removeprefix('doc/')}"] == Path("/usr/share", name).read_bytes()
        )
    metadata = Metadata.from_email(read_members(*report.outputs)["app-1.0.dist-info/METADATA"])
    assert metadata.license_files == (list(texts) if version == "2.4" else None)
    assert report.findings(code="unknown-licence") == []


@pytest.mark.parametrize(("has_text", "name"), [(True, "MIT"), (False, "MIT"), (False, "")])
def test_condas_licence_is_a_text_a_name_or_a_note(stage, has_text, name):
    cache = write_tree(
        stage.folder / "cache", {"info/licenses/sub/COPYING": "terms"} if has_text else {"x": ""}
    )
    record = {"name": "leaf", "version": "1.5", "license": name, "files": [f"lib/{LEAF.soname}"]}
    record["extracted_package_dir"] = str(cache)
    files = {**under("lib", LEAF), "conda-meta/leaf-1.5-0.json": json.dumps(record)}
    prefix = write_tree(stage.folder / "conda", files)
    report = stage.repair("--bundle", "--strict", stage.app(ext(LEAF, rpath=f"{prefix}/lib")))
    assert licence_texts(*report.outputs) == (
        {"bundled/leaf/COPYING": b"terms"} if has_text else {}
    )
    document = read_members(*report.outputs)["app-1.0.dist-info/sboms/wheelfix.cdx.json"]
    (component,) = json.loads(document)["components"]
    assert component["purl"] == "pkg:conda/leaf@1.5"
    assert component.get("licenses") == ([{"license": {"name": name}}] if name else None)
    assert len(report.findings(code="unknown-licence")) == (not name)


# --merge-copies


@pytest.mark.parametrize("options", [[], ["--bundle"]])
def test_merged_names_are_one_library(stage, options):
    names = ["app/libcount.so", "app/libcount.so.1", "app/libcount.so.1.2", "app/far/libcount.so.9"]
    library = replace(COUNTER, version_script="COUNT_1 { global: count; };")
    module = Module(
        "_ext", needs=[replace(library, soname="libcount.so")], imports=["count"], rpath="$ORIGIN"
    )
    wheel = stage.app(module, dict.fromkeys(names, library))
    code = "import app._ext as e, ctypes as c; at = e.__file__[:-11]\n"
    code += f"print(e.value(), *(c.CDLL(at + name).count() for name in {names}))"
    assert stage.load(wheel, code=code).succeeded() == "1 2 1 1 1"
    report = stage.repair("--merge-copies", *options, wheel)
    assert stage.load(*report.outputs, code=code).succeeded() == "1 2 3 4 5"
    whole = [
        name for name, data in read_members(*report.outputs).items() if data == library.compile()
    ]
    assert whole == ["app/libcount.so.1"]


def test_copies_that_load_different_libraries_stay(stage):
    user = Library("libuser.so", **calling(LEAF, rpath="$ORIGIN"))
    members = {"app/a/libuser.so": user, "app/b/libuser.so.1": user}
    members |= under("app/a", LEAF) | under("app/b", replace(LEAF, value=9))
    assert stage.repair("--merge-copies", stage.app(ext(), members)).changes() == []


# abi3


@pytest.mark.parametrize(
    ("python", "symbol", "complaint"),
    [
        ("cp311", "PyType_GetName", None),
        ("cp38", "PyType_GetName", "as late as 3.11"),
        ("cp38.cp311", "PyType_GetName", "as late as 3.11"),
        ("cp311", "_PyObject_GetDictPtr", "the stable ABI lacks"),
        ("cp311", "PyCode_New", "the stable ABI lacks"),
        ("cp38", "PySide_Init", None),
    ],
)
def test_an_abi3_wheel_keeps_to_the_stable_abi(stage, python, symbol, complaint):
    members = {"app/_ext.abi3.so": ext(imports=[symbol])}
    wheel = stage.wheel("app", members, tag=f"{python}-abi3-{PLATFORM}")
    assert unfixed(stage.check(wheel, expect=0)) == ({("platform-tag", "")} if complaint else set())
    report = stage.wheelfix("--bundle", wheel, expect=int(bool(complaint)))
    assert complaint is None or f"{complaint}: {symbol}" in report.stdout
