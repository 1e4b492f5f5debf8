"""Where a careless bundler exits with 0 and gives a wheel that is wrong."""

import shutil
import struct
import sys
import zipfile
from dataclasses import replace

import pytest
from packaging.metadata import Metadata

from fixtures.binaries import Library, Module, Program
from fixtures.loader import run
from fixtures.tree import snapshot, write_tree
from fixtures.wheels import NATIVE_TAG, PLATFORM, PY3_TAG, read_members
from tests.e2e.release.machines import copies, machine
from tests.e2e.stage import EXT, LEAF, PYTHON, calling, dynamic, ext, only, under, unfixed

OTHER_LEAF = replace(LEAF, value=50)
WRONG_LEAF = Library(LEAF.soname, exports=["other"])
BARE = ["-nostdlib"]

# Which library


@pytest.mark.parametrize("tag", ["rpath", "runpath"])
def test_a_copy_finds_the_plug_ins_on_its_users_path(stage, tag):
    engine = Library("libengine.so.1", exports=["run"], opens=["libplug.so"], **calling(LEAF))
    folder = machine(stage, engine, LEAF)
    wheel = stage.app(
        ext(engine, **{tag: "$ORIGIN/plugins"}), {"app/plugins/libplug.so": Library()}
    )
    assert stage.load(stage.repaired(wheel, "--bundle", f"--ldpaths={folder}")).succeeded() == "2"


@pytest.mark.parametrize(
    ("named", "in_environment", "value"),
    [(LEAF, OTHER_LEAF, "2"), (WRONG_LEAF, OTHER_LEAF, "50"), (LEAF, WRONG_LEAF, "2")],
)
def test_of_two_builds_the_linked_one_is_taken_if_it_can_be(stage, named, in_environment, value):
    wheel = stage.app(ext(LEAF, runpath=str(machine(stage, named))))
    report = stage.repair(
        "--bundle", wheel, env={"LD_LIBRARY_PATH": machine(stage, in_environment)}
    )
    assert "two builds" in only(report, code="several-copies")["message"]
    assert stage.load(*report.outputs).succeeded() == value


def test_a_library_is_found_on_the_runpath_of_its_user(stage):
    middle = Library("libmiddle.so", exports=["middle"], **calling(LEAF))
    wheel = stage.app(ext(middle, runpath=str(machine(stage, middle, LEAF))))
    assert stage.load(stage.repaired(wheel, "--bundle")).succeeded() == "2"


@pytest.mark.parametrize(("held", "count"), [(OTHER_LEAF, 1), (LEAF, 0)])
def test_a_namesake_in_the_wheel_counts_only_if_it_is_the_same_build(stage, held, count):
    wheel = stage.app(ext(LEAF, runpath=str(machine(stage, LEAF))), under("app/tests", held))
    output = stage.repaired(wheel, "--bundle", "--strict")
    assert (len(copies(output)), stage.load(output).succeeded()) == (count, "2")


def test_a_namesake_that_python_loads_first_counts(stage):
    source = "import ctypes, os\nctypes.CDLL(os.path.dirname(__file__) + '/lib/libleaf.so.1')"
    wheel = stage.app(ext(LEAF), {"app/__init__.py": source, **under("app/lib", OTHER_LEAF)})
    output = stage.repaired(wheel, "--bundle", f"--ldpaths={machine(stage, LEAF)}")
    assert (copies(output), stage.load(output).succeeded()) == ([], "50")


def test_a_plain_folder_supplies_nothing(stage):
    folder = machine(stage, LEAF)
    output = stage.repaired(stage.app(ext(LEAF, rpath=str(folder))), "--bundle", "--with", folder)
    assert stage.load(output).succeeded() == "2"


@pytest.mark.parametrize("is_named", [False, True])
def test_an_extra_stops_no_bundling(stage, is_named):
    tbb = replace(LEAF, soname="libtbb.so.12")
    named = ["--with", stage.wheel("tbb", under(".data/data/lib", tbb))] * is_named
    wheel = stage.app(ext(tbb, rpath=str(machine(stage, tbb))), requires=['tbb; extra == "dev"'])
    assert stage.load(stage.repaired(wheel, "--bundle", "--strict", *named)).succeeded() == "2"


@pytest.mark.parametrize("real", ["stubs/libleaf.so.1", "libcuda.so.550.1"])
def test_no_link_makes_a_stub_or_a_driver_a_library_to_copy(stage, real):
    folder = write_tree(stage.folder / "machine", {real: replace(LEAF, soname=None)})
    (folder / LEAF.soname).symlink_to(real)
    wheel = stage.app(ext(needs=[LEAF]))
    report = stage.wheelfix("--bundle", "--json", f"--ldpaths={folder}", wheel)
    assert report.changes(kind="bundled") == []
    assert (report.code, [change["new"] for change in report.changes(kind="needed")]) == (
        (1, []) if "stubs" in real else (0, ["libcuda.so.1"])
    )


def test_a_library_for_the_other_c_library_is_passed_over(stage):
    spare = Library("libspare.so", needs=[f"libc.musl-{PLATFORM[6:]}.so.1"], flags=BARE)
    wheel = stage.app(ext(needs=["libc.so.6"]), under("app/musl", spare))
    assert "manylinux" in stage.repaired(wheel, "--bundle", "--strict").name


# --exclude, and the paths of the build machine


@pytest.mark.parametrize("pattern", ["libleaf*", "{}/*"])
@pytest.mark.parametrize("through_copy", [False, True])
def test_the_way_to_an_excluded_library_stays(stage, pattern, through_copy):
    host, built = machine(stage, LEAF), stage.new_folder("built")
    middle = Library("libmiddle.so", exports=["middle"], **calling(LEAF))
    write_tree(built, under(".", middle))
    wheel = stage.app(ext(middle if through_copy else LEAF, rpath=f"{built}:{host}"))
    output = stage.repaired(wheel, "--bundle", "--strict", f"--exclude={pattern.format(host)}")
    shutil.rmtree(built)
    assert (len(copies(output)), stage.load(output).succeeded()) == (through_copy, "2")
    assert str(built) not in dynamic(output, EXT).entries


def test_a_folder_that_only_hosts_have_stays_with_a_warning(stage):
    wheel = stage.app(ext(LEAF, runpath="/opt/wheelfix-absent/lib"))
    report = stage.repair("--bundle", "--exclude=libleaf*", wheel)
    assert dynamic(*report.outputs, EXT).entries == ["/opt/wheelfix-absent/lib"]
    assert unfixed(report) == {("absolute-path-entry", "")}


def test_libpython_stays_if_excluded_and_else_goes_to_the_program(stage):
    python = f"lib{PYTHON}.so.1.0"
    core = Library("libcore.so", needs=[python])
    users = {"needs": [core], "rpath": "$ORIGIN"}
    wheel = stage.app(Module("_ext", **users), {"app/tool": Program(**users), **under("app", core)})
    kept = stage.repaired(wheel, "--bundle", "--exclude=libpython*")
    assert python in dynamic(kept, "app/libcore.so").needed
    moved = stage.repaired(wheel, "--bundle")
    assert python not in dynamic(moved, "app/libcore.so").needed
    assert python in dynamic(moved, "app/tool").needed


@pytest.mark.parametrize("name", [LEAF.soname, "libz.so.1"])
def test_a_library_that_is_needed_by_its_path(stage, name):
    folder = machine(stage, replace(LEAF, soname=name))
    module = Module("_ext", needs=[f"{folder}/{name}"], imports=["leaf"] * (name == LEAF.soname))
    output = stage.repaired(stage.app(module), "--bundle", "--strict")
    shutil.rmtree(folder)
    assert bytes(folder) not in read_members(output)[EXT]
    stage.load(output).succeeded()


def test_a_provider_behind_a_link_is_reached_where_it_is_installed(stage):
    provider = stage.wheel("base", under("base", LEAF))
    site = stage.site(provider)
    (site / "base").symlink_to((site / "base").rename(stage.folder / "builder"))
    output = stage.repaired(stage.app(ext(LEAF), requires=["base"]), "--bundle", "--with", site)
    assert stage.load(output, provider).succeeded() == "2"


@pytest.mark.parametrize("scheme", ["venv", "--target", "--prefix"])
@pytest.mark.parametrize("uses_data", [False, True])
def test_a_program_starts_under_every_scheme(stage, plain_env, scheme, uses_data):
    data = Library("libdata.so", exports=["data"], **calling(LEAF, runpath="/build/tree::."))
    members = {".data/scripts/it's": Program(**calling(LEAF))}
    if uses_data:
        members = {".data/scripts/it's": Program(**calling(data, rpath="$ORIGIN/../libexec"))}
        members |= under(".data/data/libexec", data)
    wheel = stage.wheel("app", members, tag=PY3_TAG)
    output = stage.repaired(wheel, "--bundle", "--strict", f"--ldpaths={machine(stage, LEAF)}")
    prefix = plain_env.prefix if scheme == "venv" else stage.folder / "prefix"
    plain_env.pip(
        "install", "--no-index", *[scheme, prefix] * (scheme != "venv"), output
    ).succeeded()
    assert run([prefix / "bin/it's"], {}).succeeded() == "2"
    assert (prefix / "bin/it's").read_bytes().startswith(b"#!") != uses_data
    assert not any(b"/build/tree" in member for member in read_members(output).values())


# Symbols


@pytest.mark.parametrize(
    ("needs", "symbol", "is_there"),
    [
        ([], "_ZNSt8ios_base4InitC1Ev", False),
        (["libstdc++.so.6"], "_ZNSt8ios_base4InitC1Ev", True),
        (["libz.so.1"], "crc32", True),
        (["libz.so.1"], "leaf", False),
        (["libcuda.so.1", WRONG_LEAF], "cuInit", True),
        (["libcuda.so.1", WRONG_LEAF], "leaf", False),
    ],
)
def test_a_library_of_the_host_excuses_only_its_own_symbols(stage, needs, symbol, is_there):
    words = [f"--ldpaths={machine(stage, WRONG_LEAF)}"]
    words.append(stage.app(Module("_ext", needs=needs, imports=[symbol])))
    report = stage.repair("--bundle", *words) if is_there else stage.withheld(*words)
    assert len(report.findings(code="undefined-symbol")) == (not is_there)


def test_on_musl_the_c_library_excuses_only_its_own(stage):
    musl = {"compiler": "musl-gcc", "flags": ["-Wl,--no-as-needed"]}
    module = Module("_ext", needs=[LEAF.soname], imports=["leaf", "getpid"], **musl)
    right, wrong = (machine(stage, replace(each, **musl)) for each in (LEAF, WRONG_LEAF))
    stage.repair("--bundle", f"--ldpaths={right}", stage.app(module))
    report = stage.withheld(f"--ldpaths={wrong}", stage.app(module))
    assert "leaf" in only(report, code="undefined-symbol")["message"]


def test_the_interpreter_has_to_have_its_symbols(stage):
    stage.repair("--bundle", f"--python={sys.executable}", stage.app(ext(imports=["PyList_New"])))
    report = stage.withheld(f"--python={sys.executable}", stage.app(ext(imports=["PyList_Future"])))
    assert "PyList_Future" in only(report, severity="error")["message"]


# Tags


@pytest.mark.parametrize("platform", ["win_amd64", "android_24_x86_64", "macosx_11_0_x86_64"])
def test_a_wheel_for_another_system_is_refused_by_name(stage, platform):
    wheel = stage.app(ext(), tag=NATIVE_TAG.replace(PLATFORM, platform))
    assert stage.wheelfix("--bundle", wheel, expect=2).stderr.strip().endswith(f"for {platform}")
    assert not (stage.folder / "wheelhouse").exists()


def soft_float_arm() -> bytes:
    data = bytearray(Library(compiler="i686-linux-gnu-gcc", flags=BARE).compile())
    struct.pack_into("<H", data, 18, 40)
    struct.pack_into("<I", data, 36, 0x05000200)
    return bytes(data)


CXX = Library("libstdc++.so.6", exports=["newer"], version_script="GLIBCXX_3.4.29 { newer; };")
PACKED = {
    "source": "static int one, *volatile kept = &one;",
    "flags": ["-Wl,-z,pack-relative-relocs"],
}


@pytest.mark.skipif(PLATFORM != "linux_x86_64", reason="names x86-64's tags")
@pytest.mark.parametrize(
    ("file", "machine_name", "wanted", "words"),
    [
        (Program(flags=["-static", "-Wl,-z,x86-64-v3"]), "x86_64", "auto", "x86-64-v3"),
        (Program(flags=["-Wl,--dynamic-linker=/opt/ld.so"]), "x86_64", "auto", "/opt/ld.so"),
        (soft_float_arm, "armv7l", "auto", "soft-float"),
        (Library(**calling(CXX)), "x86_64", "manylinux_2_32", "GLIBCXX_3.4.29"),
        (Library(compiler="musl-gcc", **PACKED), "x86_64", "musllinux_1_1", "DT_RELR"),
        (Module("file", imports=["PyFPE_jbuf"]), "x86_64", "auto", "PyFPE_jbuf"),
    ],
)
def test_what_else_a_tag_promises(stage, file, machine_name, wanted, words):
    members = {"app/file.so": file() if callable(file) else file}
    members["app/tests/libstdc++.so.6"] = CXX if machine_name == "x86_64" else ""
    wheel = stage.wheel("app", members, tag=f"py3-none-linux_{machine_name}")
    if wanted.startswith("musl"):
        wheel = stage.wheel("app", {"app/file.so": file})
    assert words in only(stage.withheld(f"--plat={wanted}", wheel), code="platform-tag")["message"]


@pytest.mark.parametrize(
    ("tag", "suffix", "options", "expected"),
    [
        ("cp311-cp311d", "cpython-311d", [], "manylinux"),
        ("cp313-cp313td", "cpython-313td", [], "manylinux"),
        ("cp310-cp310", "cpython-310", ["--plat=musllinux_1_2"], "musllinux"),
    ],
)
def test_names_of_modules_that_are_right(stage, tag, suffix, options, expected):
    members = {f"app/_ext.{suffix}-{PLATFORM[6:]}-linux-gnu.so": ext(flags=BARE)}
    wheel = stage.wheel("app", members, tag=f"{tag}-{PLATFORM}")
    assert expected in stage.repaired(wheel, "--bundle", "--strict", *options).name


def test_a_wheel_without_an_abi_also_goes_to_the_free_threaded_python(stage):
    wheel = stage.cublas_user(tag=f"cp313-none-{PLATFORM}")
    assert any("python3.13t/" in entry for entry in dynamic(stage.repaired(wheel), EXT).entries)


HEAD = b"Metadata-Version: 2.1\nName: app\nVersion: 1.0\n"


@pytest.mark.parametrize(
    ("name", "content", "is_refused"),
    [
        (".dist-info/METADATA", b"Metadata-Version: 2.1\n", True),
        (".dist-info/METADATA", HEAD + b"Author: Andr\xe9\n", True),
        (".dist-info/METADATA", HEAD.replace(b"app", b"other"), True),
        (".dist-info/METADATA", HEAD + b"Requires-Dist: leaf>=1.*\n", True),
        (".dist-info/METADATA", HEAD + "License-File: X\nAuthor: André\n".encode(), False),
        (".dist-info/WHEEL", b"Generator: hand\n", True),
        (".dist-info/WHEEL", b"Wheel-Version: 2.0\n", True),
        (".dist-info/entry_points.txt", b"[console_scripts]\napp = app\n", True),
        (".dist-info/entry_points.txt", b"[console_scripts]\napp = a:b\n[other]\nc = d\n", False),
        (".data/lib/file", b"", True),
        (".data/headers/file", b"", False),
        ("app/__init__.py/file", b"", True),
    ],
)
def test_what_pip_refuses_is_an_error(stage, plain_env, name, content, is_refused):
    wheel = stage.app(ext(), {name: content})
    assert (plain_env.pip("install", "--no-index", wheel).code != 0) == is_refused
    report = stage.withheld(wheel) if is_refused else stage.repair("--bundle", "--strict", wheel)
    assert bool(report.findings(code="uninstallable")) == is_refused


def test_source_date_epoch_dates_every_member(stage):
    report = stage.repair("--bundle", stage.app(ext()), env={"SOURCE_DATE_EPOCH": "1000000000"})
    with zipfile.ZipFile(*report.outputs) as archive:
        assert {info.date_time for info in archive.infolist()} == {(2001, 9, 9, 1, 46, 40)}


# Requirements


@pytest.mark.parametrize(
    ("lines", "holds"),
    [(["base>=21"], True), (["base<15"], False), (["base", "base<15"], False)],
)
def test_a_requirement_allows_the_release_that_supplied_the_library(stage, lines, holds):
    provider = stage.wheel("base", under("base", LEAF), version="21.0.0")
    report = stage.wheelfix("--bundle", "--with", provider, stage.app(ext(LEAF), requires=lines))
    assert (report.code, "'base<15'" in report.stdout) == (not holds, not holds)


@pytest.mark.parametrize(
    ("soname", "allowed", "refused"),
    [
        ("libleaf.so.2100", "21.0.3", "21.1"),
        ("libleaf.so.21", "21.7", "22.0"),
        ("libleaf-0123abcd.so", "21.0.1", "21.0.2"),
    ],
)
def test_an_added_requirement_is_valid_and_holds_the_name(stage, soname, allowed, refused):
    library = replace(LEAF, soname=soname)
    provider = stage.wheel("base", under("base", library), version="21.0.1+cpu")
    old_metadata = {".dist-info/METADATA": HEAD.replace(b"2.1", b"1.1")}
    wheel = stage.app(ext(library, rpath="$ORIGIN/../base"), old_metadata)
    output = stage.repaired(wheel, "--bundle", "--add-requirements", "--with", provider)
    (line,) = Metadata.from_email(read_members(output)["app-1.0.dist-info/METADATA"]).requires_dist
    assert list(line.specifier.filter(["21.0.0", allowed, refused])) == [allowed]


@pytest.mark.parametrize("name", ["My Library", "-rlist", "base @ https://example.org"])
def test_a_name_from_metadata_stays_a_name(stage, name):
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n"
    members = {**under("base", LEAF), "base/_ext.so": ext(), ".dist-info/METADATA": metadata}
    site = stage.site(stage.wheel("base", members))
    report = stage.repair("--bundle", "--add-requirements", "--with", site, stage.app(ext(LEAF)))
    assert report.changes(kind="requirement")[0]["new"].startswith("base>=1.0,")
    (site / "base/_ext.so").unlink()
    (command,) = only(stage.check(site, expect=1), code="deleted-file")["commands"]
    assert command[-1] == "base==1.0"


# In place


def test_environments_that_are_named_together_do_not_provide_for_each_other(stage):
    needy = stage.install(stage.app(ext(LEAF)))
    other = stage.install(stage.wheel("base", under("base", LEAF)))
    before = snapshot(needy.prefix)
    stage.wheelfix(needy.prefix, other.prefix, expect=1)
    assert snapshot(needy.prefix) == before


@pytest.mark.parametrize("is_installed", [False, True])
def test_check_promises_no_repair_that_the_editor_refuses(stage, is_installed):
    signed = ext(LEAF).compile() + bytes(99) + b"~Module signature appended~\n"
    wheel = stage.app(signed, under("app/lib", LEAF))
    text = stage.wheelfix("check", stage.site(wheel) if is_installed else wheel, expect=1).stdout
    assert "signature" in text and "a repair cures" not in text
