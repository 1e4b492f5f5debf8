"""The cases of auditwheel's own suite, put to wheelfix: `make test-auditwheel`.

The wheels and projects come from auditwheel's source distribution. Its suite builds those projects
in containers; here this machine builds them, and a bare root stands for the clean container. A case
that goes through `differs` has another result on purpose, and must have its row in the manual.
"""

import importlib.metadata
import os
import shutil
import sys
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import pytest

from fixtures.command import ROOT, Report
from fixtures.environment import make_environment
from fixtures.loader import run
from fixtures.wheels import read_members
from tests.e2e.stage import dynamic
from tests.real.bare_root import import_in, make_bare_root
from tests.real.downloads import download, source_tree

pytestmark = pytest.mark.real
CFFI = "cffi-1.5.0-cp27-none-linux_x86_64.whl"
PURE = "plumbum-1.6.8-py2.py3-none-any.whl"
FFI, PYTHON = "libffi.so.5", "libpython2.7.so.1.0"
OLDEST = "manylinux1_{0}.manylinux_2_5_{0}"
GLIBC_TAGS = dict.fromkeys(
    ["aarch64", "armv7l", "ppc64le", "s390x"], "manylinux2014_{0}.manylinux_2_17_{0}"
) | {"i686": OLDEST, "x86_64": OLDEST, "riscv64": "manylinux_2_31_{0}"}


def differs(case: str) -> None:
    assert f"`{case}`" in (ROOT / "docs/auditwheel.md").read_text(), "the table lacks this case"


@pytest.fixture(scope="module")
def suite() -> Path:
    return source_tree("auditwheel", importlib.metadata.version("auditwheel")) / "tests"


@pytest.fixture(scope="module")
def wheels(suite) -> Path:
    return suite / "bundled-wheels"


@pytest.fixture(scope="module")
def root(module_folder) -> Path:
    return make_bare_root(module_folder / "root")


@pytest.fixture
def build(suite, tmp_path):
    """Builds a copy of a project in `tmp_path / "project"`."""

    def build_project(name: str, prepare: str = "true", **variables: str) -> Path:
        project = shutil.copytree(suite / "integration" / name, tmp_path / "project")
        run(["sh", "-c", prepare], cwd=project).succeeded()
        pip = [sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path / "dist", "."]
        run(pip, os.environ | variables, cwd=project).succeeded()
        (wheel,) = (tmp_path / "dist").iterdir()
        return wheel

    return build_project


def platforms(wheel: Path) -> str:
    return wheel.stem.split("-")[-1]


def outside_libraries(report: Report) -> set[str]:
    """What auditwheel calls the external references."""
    python = [row["library"] for row in report.target["left_out"] if row["reason"] == "python"]
    renamed = [change["old"] for change in report.changes(kind="needed")]
    return {*python, *renamed, *(f["library"] for f in report.findings(code="missing-library"))}


def copies(wheel: Path) -> dict[str, str]:
    """From the start of each copy's name to its member."""
    return {Path(name).name.split("-")[0]: name for name in read_members(wheel) if ".libs/" in name}


# The wheels that come with the suite


@pytest.mark.parametrize(
    ("excluded", "variable", "expected"),
    [
        ([], None, {FFI, PYTHON}),
        ([FFI, PYTHON], None, set()),
        (["libffi.so.noexist", "libnoexist.so.*"], None, {FFI, PYTHON}),
        (["libffi.so.[4,5]"], None, {PYTHON}),
        (["libffi.so.[6,7]"], None, {FFI, PYTHON}),
        (["{}/*"], "LD_LIBRARY_PATH", {PYTHON}),
        (["{}/*"], "AUDITWHEEL_LD_LIBRARY_PATH", {PYTHON}),
        (["{}/*"], None, {FFI, PYTHON}),
        (["libffi.so.*"], None, {PYTHON}),
        (["*"], None, set()),
    ],
)
def test_analyze_wheel_abi(wheelfix, suite, wheels, excluded, variable, expected):
    folder = suite / "integration"
    options = [f"--exclude={pattern.format(folder)}" for pattern in excluded]
    env = {variable: folder} if variable else {}
    report = wheelfix("check", "--bundle", "--json", *options, wheels / CFFI, env=env)
    assert outside_libraries(report) == expected


def test_analyze_wheel_abi_for_pypy(wheelfix, wheels, tmp_path):
    (wheel,) = wheels.glob("python_snappy-*")
    report = wheelfix("check", "--bundle", "--json", f"--ldpaths={tmp_path}", wheel)
    assert outside_libraries(report) == {"libsnappy.so.1"}


def test_pyfpe(wheelfix, wheels):
    (wheel,) = wheels.glob("fpewheel-*")
    assert wheelfix("check", "--json", wheel).target["best_tag"] is None
    assert "PyFPE_jbuf" in wheelfix("--bundle", wheel, expect=1).stdout


def test_bad_architecture(wheelfix, wheels):
    (wheel,) = wheels.glob("fpewheel-*")
    assert "no tag for" in wheelfix("--plat=manylinux_2_17_aarch64", wheel, expect=2).stderr


@pytest.mark.parametrize(
    ("requirement", "tag"),
    [
        ("patchelf==0.17.2.1", "manylinux_2_5_x86_64"),
        ("cryptography==46.0.3", "manylinux_2_17_x86_64"),
    ],
    ids=["static_exe", "weak_symbols_not_blacklisted"],
)
def test_the_tag_of_a_published_wheel(wheelfix, requirement, tag):
    (wheel,) = download(requirement, platform="manylinux2014_x86_64")
    assert wheelfix("check", "--json", wheel, expect=0).target["best_tag"] == tag


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        (0, 315532800),
        (315532799, 315532800),
        (315532801, 315532800),
        (315532802, 315532802),
        (650203201, 650203200),
    ],
)
def test_wheel_source_date_epoch(wheelfix, wheels, tmp_path, given, kept):
    wheel = wheels / "musllinux_1_2/testsimple-0.0.1-cp312-cp312-linux_x86_64.whl"
    report = wheelfix("--bundle", "--json", wheel, env={"SOURCE_DATE_EPOCH": str(given)}, expect=0)
    with zipfile.ZipFile(tmp_path / report.outputs[0]) as archive:
        times = {datetime(*info.date_time, tzinfo=UTC).timestamp() for info in archive.infolist()}
    assert times == {kept}


def test_libpython(wheelfix, wheels):
    (output,) = wheelfix.repair("--bundle", *wheels.glob("python_mscl-*"))
    assert not any("libpython" in name for name in dynamic(output, "python_mscl/_mscl.so").needed)
    differs("test_libpython")
    assert platforms(output) == "manylinux_2_31_aarch64"


def test_symbol_blacklist(wheelfix, wheels):
    (wheel,) = wheels.glob("testzlib-*")
    assert wheelfix("check", "--json", wheel).target["best_tag"] is None
    assert "of libz.so.1, which some hosts" in wheelfix("--bundle", wheel, expect=1).stdout


@pytest.mark.parametrize(("argument", "variable"), [(True, False), (False, True), (True, True)])
def test_libcxx(wheelfix, wheels, tmp_path, argument, variable):
    folder = wheels / "android"
    options = [f"--ldpaths={folder}/ldpaths/arg"] * argument
    env = {"AUDITWHEEL_LD_LIBRARY_PATH": folder / "ldpaths/env"} if variable else {}
    differs("test_libcxx")
    report = wheelfix("--bundle", *options, *folder.glob("*.whl"), env=env, expect=2)
    assert "android_24_arm64_v8a" in report.stderr.split(": ")[-1]
    assert list(tmp_path.iterdir()) == []


def test_non_platform_wheel_pure(wheelfix, wheels):
    assert "no ELF file" in wheelfix("--bundle", wheels / PURE, expect=1).stdout
    assert "no ELF file" in wheelfix("check", "--bundle", wheels / PURE, expect=1).stdout
    differs("test_non_platform_wheel_pure")
    wheelfix("check", wheels / PURE, expect=0)


@pytest.mark.parametrize("folder", [".", "elsewhere"])
def test_non_platform_wheel_pure_allow(wheelfix, wheels, tmp_path, folder):
    names = [PURE.replace("py2.py3", python) for python in ("py2", "py3", "py2.py3")]
    inputs = [shutil.copy(wheels / PURE, tmp_path / name) for name in names]
    wheelfix("--bundle", "--allow-pure-python-wheel", "-w", folder, *inputs, expect=0)
    for name in names:
        assert (tmp_path / folder / name).read_bytes() == (wheels / PURE).read_bytes()


@pytest.mark.parametrize("command", ["repair", "check"])
@pytest.mark.parametrize("options", [[], ["--allow-pure-python-wheel"]], ids=["", "allow_pure"])
@pytest.mark.parametrize(
    "machine", ["armv5l", "mips64", "aarch64", "armv7l", "i686", "ppc64le", "s390x"]
)
def test_non_platform_wheel_of_another_machine(
    wheelfix, wheels, tmp_path, command, options, machine
):
    wheel = wheels / f"glibc/testsimple-0.0.1-cp313-cp313-linux_{machine}.whl"
    link = tmp_path / f"{wheel.stem}_x86_64.whl"
    link.symlink_to(wheel)
    assert "no ELF file for" in wheelfix(command, "--bundle", *options, link, expect=1).stdout


@pytest.mark.parametrize("machine", GLIBC_TAGS)
@pytest.mark.parametrize("libc", ["glibc", "musllinux_1_2"])
def test_cross_repair(wheelfix, wheels, libc, machine):
    (wheel,) = (wheels / libc).glob(f"*-cp31[23]-linux_{machine}.whl")
    expected = GLIBC_TAGS[machine] if libc == "glibc" else "musllinux_1_2_{0}"
    assert platforms(*wheelfix.repair("--plat=auto", wheel)) == expected.format(machine)


def test_unexisting_wheel(wheelfix):
    for command in ("--bundle", "check"):
        assert "absent.whl" in wheelfix(command, "absent.whl", expect=2).stderr


@pytest.mark.parametrize(
    ("wheel", "claimed", "wanted", "complaint"),
    [
        ("glibc/*313-linux_aarch64", "manylinux1_aarch64", "manylinux_2_28_x86_64", "no tag for"),
        ("musl*/*312-linux_x86_64", "musllinux_1_1_x86_64", "manylinux_2_28_x86_64", "C library"),
        ("glibc/*313-linux_x86_64", "manylinux1_x86_64", "musllinux_1_1_x86_64", "C library"),
    ],
)
def test_repair_wheel_mismatch(wheelfix, wheels, tmp_path, wheel, claimed, wanted, complaint):
    (built,) = wheels.glob(f"{wheel}.whl")
    renamed = shutil.copy(built, tmp_path / built.name.replace(platforms(built), claimed))
    assert complaint in wheelfix("--plat", wanted, renamed, expect=2).stderr


# The projects that the suite builds


def repair(wheelfix, wheel: Path, *folders: str, options=(), expect: int = 0) -> Path | None:
    """With the folders of the project on LD_LIBRARY_PATH."""
    env = {"LD_LIBRARY_PATH": ":".join(str(wheelfix.cwd / "project" / each) for each in folders)}
    report = wheelfix("--bundle", "--json", "--strip", *options, wheel, env=env, expect=expect)
    return None if expect else wheelfix.cwd / report.outputs[0]


@pytest.mark.parametrize("tag", ["none", "rpath", "runpath"])
def test_rpath(wheelfix, build, root, tag):
    output = repair(wheelfix, build("testrpath", DTAG=tag), "a", *["b"] * (tag == "none"))
    code = "from testrpath import testrpath; print(testrpath.func())"
    assert import_in(root, output, code).succeeded() == "11"
    paths = {name: dynamic(output, member)[:2] for name, member in copies(output).items()}
    assert paths == {"liba": ("RPATH", ["$ORIGIN"]), "libb": (None, [])}


def test_exclude(wheelfix, build):
    assert copies(repair(wheelfix, build("testrpath"), "a", options=["--exclude=liba.so"])) == {}


def test_partialresolution(wheelfix, build, root):
    output = repair(wheelfix, build("testpartialresolution"))
    code = "from testpartialresolution import testpartialresolution as it; print(it.func())"
    assert import_in(root, output, code).succeeded() == "11"
    for name in ("liba.so", "libb.so"):
        assert dynamic(output, f"testpartialresolution/{name}").tag is None


@pytest.mark.parametrize(
    ("project", "prepare", "package", "expected", "bundled"),
    [
        ("multiple_top_level", "", "", "11 110", {"liba", "libb"}),
        (
            "internal_rpath",
            "&& mv lib-src/a/liba.so internal_rpath",
            "internal_rpath.",
            "11 10",
            {"libb"},
        ),
    ],
)
def test_two_modules(wheelfix, build, root, project, prepare, package, expected, bundled):
    output = repair(wheelfix, build(project, f"make clean all {prepare}"), "lib-src/a", "lib-src/b")
    code = "".join(f"from {package}example_{end} import example_{end}\n" for end in "ab")
    assert import_in(root, output, f"{code}print(example_a(), example_b())").succeeded() == expected
    assert copies(output).keys() == bundled


def test_nonpy_rpath(wheelfix, build, root):
    output = repair(wheelfix, build("nonpy_rpath"))
    code = "import nonpy_rpath; print(nonpy_rpath.crypt_something())"
    assert import_in(root, output, code).succeeded().startswith("*")


def test_with_binary_executable(wheelfix, build, tmp_path):
    output = repair(wheelfix, build("testpackage"))
    environment = make_environment(tmp_path / "env")
    environment.install(output, installer="pip")
    assert (
        environment.run("import testpackage; print(testpackage.runit(1.5))").succeeded() == "2.25"
    )
    for name, start in (("testprogram", b"#!"), ("testprogram_nodeps", b"\x7fELF")):
        program = environment.prefix / "bin" / name
        assert run([program, "4"]).succeeded() == "16"
        assert program.read_bytes().startswith(start)


def test_glibcxx_3_4_25(wheelfix, build, root):
    wheel = build("test_glibcxx_3_4_25")
    repair(wheelfix, wheel, options=["--plat=manylinux_2_28"], expect=1)
    import_in(root, repair(wheelfix, wheel), "import testentropy; testentropy.run()").succeeded()


@pytest.mark.parametrize("level", ["x86-64-v2", "x86-64-v3", "x86-64-v4"])
def test_isa_variants(wheelfix, build, level):
    wheel = build("testdependencies", WITH_DEPENDENCY="1", WITH_ARCH=level)
    repair(wheelfix, wheel, ".", expect=1)
    output = repair(wheelfix, wheel, ".", options=["--disable-isa-ext-check"])
    assert wheelfix("check", "--json", output).target["best_tag"] is None


@pytest.mark.parametrize("with_dependency", ["0", "1"])
def test_image_dependencies(wheelfix, build, root, with_dependency):
    wheel = build("testdependencies", WITH_DEPENDENCY=with_dependency)
    for older in ("2_12", "2_17", "2_28"):
        repair(wheelfix, wheel, ".", options=[f"--plat=manylinux_{older}"], expect=1)
    output = repair(wheelfix, wheel, ".")
    best = wheelfix("check", "--json", wheel).target["best_tag"]
    assert best == (None if with_dependency == "1" else platforms(output))
    code = "import testdependencies; print(testdependencies.run())"
    assert import_in(root, output, code).succeeded() == "0"


def test_compat(wheelfix, build, root, subtests):
    wheel = build("testsimple")
    families = ["1 _2_5", "2010 _2_12", "2014 _2_17", "_2_28", "_2_34"]
    oldest, *_ = names = [[f"manylinux{end}_x86_64" for end in ends.split()] for ends in families]
    for family in names:
        for wanted, only in ((name, only) for name in family for only in (True, False)):
            with subtests.test(wanted=wanted, only=only):
                output = repair(
                    wheelfix, wheel, options=["--plat", wanted, *["--only-plat"] * only]
                )
                assert platforms(output).split(".") == sorted({*family, *([] if only else oldest)})
                assert copies(output) == {}
                import_in(root, output, "import testsimple; testsimple.run()").succeeded()


def test_mvec(wheelfix, build):
    output = repair(wheelfix, build("test_mvec"), options=["--plat=manylinux_2_36"])
    assert copies(output) == {}
    assert platforms(output).endswith(".manylinux_2_36_x86_64")
