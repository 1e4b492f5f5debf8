"""Each kind of finding, its severity, and the failure that the real loader shows for it."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pytest

from fixtures.binaries import Library, Module, Program
from fixtures.command import ROOT, Report
from fixtures.driver import write_driver, write_stub_driver
from fixtures.loader import run, run_isolated
from fixtures.matrix.cases import BLOCKED, NO_SPARE_NOTES
from fixtures.record import wheel_record_problems
from fixtures.tree import snapshot, write_tree
from fixtures.wheels import PY3_TAG, read_members
from tests.e2e import frameworks
from tests.e2e.stage import (
    CUBLAS,
    EXT,
    IMPORT,
    LEAF,
    NOT_FOUND,
    Stage,
    calling,
    ext,
    only,
    open_by_path,
    opening,
    run_in,
    under,
    unfixed,
    with_dlopen_note,
)

CODES = re.findall(r'X\(\w+, "([a-z-]+)"\)', (ROOT / "patcher/diagnosis/finding.h").read_text())
ABSENT = "libabsent.so.1"
HASHED = "libleaf-0123abcd.so.1"
FOREIGN = {"compiler": "s390x-linux-gnu-gcc"}
NOBODY = 65534

Example = Callable[[Stage], Report]
EXAMPLES: list = []


def example(code: str, severity: str, *words: str):
    """Registers a function that shows the failure and returns wheelfix's report on it.

    `words` must occur in the finding's library, files, message or fix.
    """

    def register(function: Example) -> Example:
        name = f"{code}-{function.__name__}"
        EXAMPLES.append(pytest.param(code, severity, words, function, id=name))
        return function

    return register


def library_path(stage: Stage, *libraries: Library) -> dict[str, Path]:
    return {"LD_LIBRARY_PATH": write_tree(stage.new_folder("host"), under(".", *libraries))}


def versioned(library: Library, version: str) -> Library:
    return replace(library, version_script=f"{version} {{ global: *; }};")


def check_failing(stage: Stage, site: Path, *symptoms: str, env=None) -> Report:
    run_in(site, env=env).failed(*symptoms)
    return stage.check(site, expect=1, env=env)


@example("off-path", "error", "libleaf.so.1", EXT, "app/lib", "wheelfix ")
def in_its_own_distribution(stage):
    return check_failing(stage, stage.site(stage.app(ext(LEAF), under("app/lib", LEAF))), NOT_FOUND)


@example("split-layout", "error", "libcublas.so.11", EXT, "lib64")
def like_torch(stage):
    wheel = stage.cublas_user()
    stage.install(wheel, stage.cublas()).run(IMPORT).failed(NOT_FOUND)
    return stage.check(wheel, expect=1)


@example("other-name", "error", "libleaf.so.1", HASHED)
def hashed(stage):
    wheel = stage.app(ext(LEAF, runpath="$ORIGIN"), under("app", replace(LEAF, soname=HASHED)))
    return check_failing(stage, stage.site(wheel), NOT_FOUND)


@example("wrong-cuda-major", "error", "libcublas.so.12", "CUDA 11", "CUDA 12", "nvidia-cublas-cu11")
def installed_for_another_major(stage):
    site = stage.site(stage.cublas_user(), *frameworks.toolkit(stage, 12, "cublas"))
    return check_failing(stage, site, "libcublas.so.11")


@example("wrong-cuda-major", "warning", "libcurand.so.10", "CUDA 11", "CUDA 12")
def loaded_under_the_same_name(stage):
    curand = Library("libcurand.so.10", exports=["curand"], value=12)
    module = ext(CUBLAS, curand, rpath="$ORIGIN:$ORIGIN/../nvidia/curand/lib")
    site = stage.site(
        stage.app(module, under("app", CUBLAS)), stage.nvidia("curand-cu12", "curand", curand)
    )
    assert run_in(site).succeeded() == "52"
    return stage.check(site, expect=0)


@example("not-installed", "error", "libcutensor.so.2", "pip install", "cutensor-cu12")
def for_the_right_major(stage):
    module = Module("_ext", needs=["libcudart.so.12", "libcutensor.so.2"], runpath="$ORIGIN")
    wheel = stage.app(module, under("app", Library("libcudart.so.12")))
    return check_failing(stage, stage.site(wheel), "libcutensor.so.2")


@example("deleted-file", "error", "libleaf.so.1", "--force-reinstall", "app==1.0")
def listed_in_record(stage):
    environment = stage.install(stage.app(ext(LEAF, runpath="$ORIGIN"), under("app", LEAF)))
    environment.find("app/libleaf.so.1").unlink()
    environment.run(IMPORT).failed(NOT_FOUND)
    return stage.check(environment.prefix, expect=1)


@example("deleted-file", "error", "libleaf.so.1", "app==1.0 into an environment")
def dropped_by_a_target_install(stage):
    wheel = stage.app(ext(LEAF, runpath="$ORIGIN/../../.."), under("app-1.0.data/data/lib", LEAF))
    site = stage.new_folder("target")
    run([sys.executable, "-m", "pip", "install", "--no-index", "--target", site, wheel]).succeeded()
    return check_failing(stage, site, NOT_FOUND)


@example("deleted-file", "error", "libleaf.so.1", "app==1.0 into this folder")
def from_a_target_folder(stage):
    site = stage.site(stage.app(ext(LEAF, runpath="$ORIGIN"), under("app", LEAF)))
    (site / "app/libleaf.so.1").unlink()
    return check_failing(stage, site, NOT_FOUND)


@example("shadowed", "error", "libleaf.so.1", "symbol leaf", "LD_LIBRARY_PATH")
def by_a_copy_without_a_symbol(stage):
    site = stage.site(stage.app(ext(LEAF, runpath="$ORIGIN"), under("app", LEAF)))
    env = library_path(stage, Library("libleaf.so.1"))
    return check_failing(stage, site, "undefined symbol: leaf", env=env)


@example("shadowed", "error", "libleaf.so.1", "LEAF_2")
def by_a_copy_without_a_version(stage):
    new = versioned(LEAF, "LEAF_2")
    site = stage.site(stage.app(ext(new, runpath="$ORIGIN"), under("app", new)))
    env = library_path(stage, versioned(LEAF, "LEAF_1"))
    return check_failing(stage, site, "version `LEAF_2' not found", env=env)


@example("shadowed", "error", "libleaf.so.1", "symbol leaf", "app/new")
def by_a_member_of_the_same_size(stage):
    old = replace(LEAF, exports=["twig"])
    assert len(old.compile()) == len(LEAF.compile())
    copies = under("app/old", old) | under("app/old_again", old) | under("app/new", LEAF)
    wheel = stage.app(ext(LEAF, runpath="$ORIGIN/old"), copies)
    run_in(stage.site(wheel)).failed("undefined symbol: leaf")
    return stage.check(wheel, expect=1)


@example("system-too-old", "error", "libm.so.6", "GLIBC_2.99")
def glibc(stage):
    future = versioned(Library("libm.so.6", exports=["future"]), "GLIBC_2.99")
    return check_failing(stage, stage.site(stage.app(ext(future))), "`GLIBC_2.99' not found")


@example("system-too-old", "error", "libstdc++.so.6", "GLIBCXX_3.4.99")
def libstdcxx(stage):
    future = versioned(Library("libstdc++.so.6", exports=["future"]), "GLIBCXX_3.4.99")
    return check_failing(stage, stage.site(stage.app(ext(future))), "`GLIBCXX_3.4.99' not found")


@example("missing-version", "error", "libleaf.so.1", "LEAF_2")
def of_a_requirement(stage):
    wheel = stage.app(
        ext(versioned(LEAF, "LEAF_2"), runpath="$ORIGIN/../leafy"), requires=["leafy"]
    )
    site = stage.site(wheel, stage.wheel("leafy", under("leafy", versioned(LEAF, "LEAF_1"))))
    return check_failing(stage, site, "`LEAF_2' not found")


@example("ambiguous-provider", "error", "app/a", "app/b", "--add-path")
def two_copies(stage):
    wheel = stage.app(ext(LEAF), {**under("app/a", LEAF), **under("app/b", replace(LEAF, value=9))})
    return check_failing(stage, stage.site(wheel), NOT_FOUND)


@example("unloadable-file", "error", "libleaf.so.1", "not an ELF file")
def a_link_that_became_text(stage):
    members = {"app/libleaf.so.1": "libleaf.so.1.2", **under("app/lib", LEAF)}
    site = stage.site(stage.app(ext(LEAF, runpath="$ORIGIN:$ORIGIN/lib"), members))
    return check_failing(stage, site, "file too short")


@example("wrong-architecture", "error", EXT, "s390x")
def of_a_module(stage):
    return check_failing(stage, stage.site(stage.app(ext(**FOREIGN))), "_ext.so")


@example("wrong-architecture", "error", "libleaf.so.1", "aarch64")
def of_its_library(stage):
    foreign = replace(LEAF, compiler="aarch64-linux-gnu-gcc")
    site = stage.site(stage.app(ext(LEAF, runpath="$ORIGIN"), under("app", foreign)))
    return check_failing(stage, site, NOT_FOUND)


@example("missing-library", "error", ABSENT, EXT)
def on_this_machine(stage):
    return check_failing(stage, stage.site(stage.app(Module("_ext", needs=[ABSENT]))), ABSENT)


@example("missing-library", "warning", "libelf.so.1", "--exclude")
def in_a_wheel_although_this_machine_has_it(stage):
    wheel = stage.app(Module("_ext", needs=["libelf.so.1", "libz.so.1", "libstdc++.so.6"]))
    stage.load(wheel).succeeded()
    return stage.check(wheel, expect=0)


@example("host-copy", "warning", "libcublas.so.11", "LD_LIBRARY_PATH", "nvidia/cublas/lib")
def on_ld_library_path(stage):
    site = stage.site(stage.app(ext(CUBLAS), requires=["nvidia-cublas-cu11"]), stage.cublas())
    env = library_path(stage, replace(CUBLAS, value=9))
    assert run_in(site, env=env).succeeded() == "9"
    return stage.check(site, expect=0, env=env)


@example("undeclared-requirement", "warning", "nvidia-cublas-cu11", "Requires-Dist")
def of_a_wheel(stage):
    wheel = stage.repaired(stage.cublas_user(requires=[]))
    stage.load(wheel).failed("libcublas.so.11")
    return stage.check(wheel, expect=0)


@example(
    "file-conflict", "warning", "libcurand.so.10", "nvidia-curand-cu11 has overwritten", "-cu12"
)
def cu11_over_cu12(stage):
    wheels = [frameworks.toolkit(stage, major, "curand")[0] for major in (12, 11)]
    site = stage.site(*wheels)
    name = "nvidia/curand/lib/libcurand.so.10"
    assert (
        (site / name).read_bytes() == read_members(wheels[1])[name] != read_members(wheels[0])[name]
    )
    return stage.check(site, expect=0)


def driver_user(stage: Stage) -> Path:
    source = "int cuInit(unsigned); int start(void) { return cuInit(0); }"
    library = Library("libuser.so", needs=["libcuda.so.1"], source=source)
    module = Module("_ext", needs=[library], imports=["start"], runpath="$ORIGIN")
    return stage.app(module, under("app", library))


@example("driver-stub", "warning", "libcuda.so.1", "stubs")
def from_the_toolkit(stage):
    site = stage.site(driver_user(stage))
    env = {"LD_LIBRARY_PATH": write_stub_driver(stage.folder / "cuda/stubs", ["cuInit"])}
    assert run_in(site, env=env).succeeded() == "34"
    return stage.check(site, expect=0, env=env)


@example("driver-copies", "warning", "libcuda.so.1", "symbolic link")
def as_on_wsl(stage):
    site, folder = stage.site(driver_user(stage)), write_driver(stage.folder / "wsl")
    env = {"LD_LIBRARY_PATH": folder}
    code = "from ctypes import *; print(len({CDLL(f'libcuda.so{v}')._handle for v in ('.1', '')}))"
    (folder / "libcuda.so").symlink_to("libcuda.so.1")
    assert run_in(site, code, env).succeeded() == "1"
    assert stage.check(site, expect=0, env=env).findings() == []

    (folder / "libcuda.so").unlink()
    shutil.copy(folder / "libcuda.so.1", folder / "libcuda.so")
    assert run_in(site, code, env).succeeded() == "2"
    return stage.check(site, expect=0, env=env)


@example("crashes-without-driver", "warning", "libonnxruntime_providers_cuda.so")
def onnxruntime(stage):
    return stage.check(frameworks.onnxruntime(stage)[0], expect=0)


@example("executable-stack", "warning", EXT, "2.41", "--clear-execstack")
def in_a_wheel(stage):
    wheel = stage.app(ext(flags=["-Wl,-z,execstack"]))
    done = stage.load(wheel, code="import app._ext; print(open('/proc/self/maps').read())")
    assert re.search(r"rwxp.*\[stack\]|cannot enable executable stack", done.text)
    return stage.check(wheel, expect=0)


@example("purelib-binaries", "warning", "WHEEL", "Root-Is-Purelib")
def like_nvidias(stage):
    return stage.check(stage.cublas(), expect=0)


@example("shared-package", "warning", "space/", "--keep-purelib")
def with_another_target(stage):
    wheels = [
        stage.wheel("one", under("space/one", LEAF), purelib=True),
        stage.wheel("two", {"space/two.py": ""}, tag="py3-none-any", purelib=True),
    ]
    return stage.repair(*wheels)


@example("platform-tag", "warning", EXT, "2.17")
def older_than_its_symbols(stage):
    module = ext(versioned(Library("libm.so.6", exports=["recent"]), "GLIBC_2.28"))

    def tagged(tag: str) -> Path:
        return stage.app(module, tag=PY3_TAG.replace("linux", tag))

    assert stage.check(tagged("manylinux_2_28"), expect=0).findings() == []
    return stage.check(tagged("manylinux2014"), expect=0)


@example("empty-path-entry", "warning", EXT, "--drop-path ''")
def searches_the_current_folder(stage):
    wheel = stage.app(ext(LEAF, runpath=":$ORIGIN"), under("app", LEAF))
    elsewhere = write_tree(stage.new_folder("current"), under(".", replace(LEAF, value=9)))
    assert (
        stage.load(wheel, code=f"import os; os.chdir('{elsewhere}'); {IMPORT}").succeeded() == "9"
    )
    return stage.check(wheel, expect=0)


@example("absolute-path-entry", "warning", EXT, "--drop-path /")
def leaked_from_the_build(stage):
    leaked = write_tree(stage.new_folder("build"), under(".", replace(LEAF, value=9)))
    wheel = stage.app(ext(LEAF, runpath=f"{leaked}:$ORIGIN"), under("app", LEAF))
    assert stage.load(wheel).succeeded() == "9"
    return stage.check(wheel, expect=0)


@example("unusable-folder-name", "warning", "a:b", "rename")
def with_a_colon(stage):
    wheel = stage.app(ext(LEAF, runpath="$ORIGIN/a:b"), under("app/a:b", LEAF))
    return check_failing(stage, stage.site(wheel), NOT_FOUND)


@example("unsafe-repair", "warning", "libleaf.so.1", "app/extra", "--add-path")
def would_swap_a_library(stage):
    mid = replace(opening(Library("libmid.so", needs=[LEAF]), "libextra.so"), opens=())
    members = {
        **under("app/lib", mid, LEAF),
        **under("app/extra", Library("libextra.so"), replace(LEAF, value=9)),
    }
    return stage.repair(stage.app(ext(mid, rpath="$ORIGIN/lib"), members))


@example("fragile-edit", "warning", "app/tool", "strip")
def no_room_for_a_header(stage):
    program = Program(
        flags=["-no-pie", "-Wl,--build-id", *BLOCKED, *NO_SPARE_NOTES], **calling(LEAF)
    )
    wheel = stage.wheel("app", {"app/tool": program, **under("app/lib", LEAF)})
    report = stage.repair(wheel)
    assert run_isolated(stage.install(*report.outputs).find("app/tool")).succeeded() == "2"
    return report


@example("damaged-file", "warning", "app/libcut.so")
def cut_short(stage):
    site = stage.site(stage.app(ext(), {"app/libcut.so": LEAF.compile()[:200]}))
    run_in(site, open_by_path("app/libcut.so")).failed("libcut.so")
    return stage.check(site, expect=0)


@example("unreadable-file", "warning", "app/libleaf.so.1")
def without_permission(stage):
    """Root can read anything, and so becomes another user, who cannot enter pytest's folders."""
    ids = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        site = shutil.copytree(stage.site(stage.app(ext(), under("app", LEAF))), f"{folder}/site")
        os.chmod(f"{site}/app/libleaf.so.1", 0)
        command = [shutil.copy(stage.wheelfix.program, folder), "check", "--json", site]
        done = subprocess.run(
            command, cwd=folder, capture_output=True, text=True, check=True, **ids
        )
    return Report(command, done.returncode, done.stdout, done.stderr)


@example("stale-record", "warning", EXT)
def without_a_row(stage):
    wheel = stage.app(ext(), {".dist-info/RECORD": "app-1.0.dist-info/RECORD,,\n"})
    assert f"{EXT}: not listed" in wheel_record_problems(wheel)
    return stage.check(wheel, expect=0)


@example("signature-dropped", "warning", "RECORD.jws")
def by_a_repair(stage):
    report = stage.repair(stage.cublas_user({".dist-info/RECORD.jws": "{}"}))
    assert "app-1.0.dist-info/RECORD.jws" not in read_members(report.outputs[0])
    return report


@example("unused-option", "warning", "--add-path", "nothing.so")
def add_path(stage):
    return stage.repair(stage.app(ext()), "--add-path", "nothing.so=app")


@example("unused-option", "warning", "--alias", "libtypo.so.1")
def alias(stage):
    return stage.repair(stage.app(ext()), "--alias", "libnew.so=libtypo.so.1")


@example("doubtful-target", "warning", "no wheel")
def after_a_build_that_made_nothing(stage):
    folder = stage.new_folder("dist")
    folder.mkdir(exist_ok=True)
    stage.wheelfix("--strict", folder, expect=1)
    return stage.wheelfix("--json", folder, expect=0)


@example("changed-since-repair", "warning", EXT)
def at_undo(stage):
    site = stage.site(stage.app(ext(LEAF), under("app/lib", LEAF)))
    stage.wheelfix(site, expect=0)
    ext(value=7).write(site / EXT)
    report = stage.wheelfix("undo", "--json", site, expect=0)
    assert run_in(site).succeeded() == "7"
    return report


@example("no-driver", "note", "libcuda.so.1")
def for_a_wheel(stage):
    return stage.check("--strict", driver_user(stage), expect=0)


def torch_and_torchvision(stage: Stage, torch_needs=(), requires=("base",)) -> Path:
    core = Module("_core", needs=[LEAF, *torch_needs], runpath="$ORIGIN/lib")
    base = stage.wheel("base", {"base/_core.so": core, **under("base/lib", LEAF)})
    return stage.site(base, stage.app(ext(LEAF), requires=requires))


@example("loaded-first", "note", "libleaf.so.1", EXT)
def as_torch_does_for_torchvision(stage):
    site = torch_and_torchvision(stage)
    run_in(site).failed(NOT_FOUND)
    assert run_in(site, f"import base._core; {IMPORT}").succeeded() == "2"
    return stage.check("--strict", site, expect=0)


@example("optional-library", "note", ABSENT)
def suggested_by_a_note(stage):
    site = stage.site(stage.app(replace(opening(ext(), ABSENT, "suggested"), opens=())))
    run_in(site).succeeded()
    return stage.check("--strict", site, expect=0)


@example("several-pythons", "note", "--python-version")
def in_a_py3_wheel(stage):
    return stage.repair(stage.cublas_user(tag=PY3_TAG), "--strict")


@pytest.mark.parametrize(("code", "severity", "words", "make_report"), EXAMPLES)
def test_example(stage, code, severity, words, make_report):
    finding = only(make_report(stage), code=code, severity=severity, fixed=False)
    text = " ".join([finding["library"], *finding["files"], finding["message"], finding["fix"]])
    assert [word for word in words if word not in text] == [], text
    assert finding["fix"] or severity == "note"


def test_every_code_has_an_example():
    assert {case.values[0] for case in EXAMPLES} == set(CODES)


def test_every_code_has_one_entry_in_the_manual():
    manual = (ROOT / "docs/findings.md").read_text()
    assert sorted(re.findall(r"^(?:#+|\|) `([a-z-]+)`", manual, re.MULTILINE)) == sorted(CODES)


# Severity


def severity_of(stage: Stage, target: Path, library: str, env=None) -> str:
    """Also checks that the exit status follows it."""
    report = stage.wheelfix("check", "--json", target, env=env)
    severity = only(report, library=library)["severity"]
    assert report.code == (1 if report.findings(severity="error") else 0)
    return severity


def modules(working: int, failing: int = 0) -> dict[str, Module]:
    members = {f"app/good{number}/_ext.so": ext() for number in range(working)}
    return members | {
        f"app/bad{number}/_ext.so": Module("_ext", needs=[ABSENT]) for number in range(failing)
    }


@pytest.mark.parametrize(
    ("working", "failing", "installed", "severity"),
    [
        (2, 1, True, "warning"),
        (1, 1, True, "warning"),
        (1, 2, True, "error"),
        (0, 2, False, "warning"),
    ],
)
def test_an_unknown_library_is_an_error_only_if_most_installed_modules_fail(
    stage, working, failing, installed, severity
):
    wheel = stage.wheel("app", modules(working, failing))
    assert severity_of(stage, stage.site(wheel) if installed else wheel, ABSENT) == severity


@pytest.mark.parametrize("evidence", ["provider", "requirement", "hash", "record"])
def test_one_failing_module_of_many_is_an_error_when_something_says_it_should_load(stage, evidence):
    name = {"requirement": "libcublas.so.11", "hash": HASHED}.get(evidence, "libleaf.so.1")
    members = modules(3) | (under("app/lib", LEAF) if evidence in ("provider", "record") else {})
    site = stage.site(
        stage.app(Module("_ext", needs=[name]), members, requires=["nvidia-cublas-cu11"])
    )
    if evidence == "record":
        shutil.rmtree(site / "app/lib")
    run_in(site).failed(name)
    assert severity_of(stage, site, name) == "error"


@pytest.mark.parametrize("marker", ["extra == 'gpu'", "sys_platform == 'win32'"])
def test_a_requirement_that_does_not_apply_is_not_missing(stage, marker):
    site = stage.site(
        stage.app(ext(CUBLAS), modules(3), requires=[f"nvidia-cublas-cu11; {marker}"])
    )
    assert severity_of(stage, site, "libcublas.so.11") == "warning"


def test_an_unrelated_distribution_is_only_mentioned(stage):
    site = stage.site(
        stage.app(ext(LEAF), modules(3)), stage.wheel("stranger", under("stranger", LEAF))
    )
    before = snapshot(site)
    finding = only(stage.wheelfix("--json", site, expect=0), library="libleaf.so.1")
    assert (finding["severity"], snapshot(site)) == ("warning", before)
    assert "stranger" in finding["message"]


def test_an_installed_wheel_that_the_catalog_knows_provides_without_being_required(stage):
    site = stage.site(stage.app(ext(CUBLAS), modules(3)), stage.cublas())
    assert severity_of(stage, site, "libcublas.so.11") == "error"
    report = stage.wheelfix("--json", site, expect=0)
    assert unfixed(report) == {("undeclared-requirement", "libcublas.so.11")}
    assert run_in(site).succeeded() == "40"


def test_a_program_is_an_entry_point(stage):
    site = stage.site(
        stage.app(ext(), {"app/tool": Program(needs=[LEAF]), **under("app/lib", LEAF)})
    )
    run_isolated(site / "app/tool").failed(NOT_FOUND)
    assert severity_of(stage, site, "libleaf.so.1") == "error"


@pytest.mark.parametrize("name", [ABSENT, HASHED, "libleaf.so.1"])
def test_a_library_that_no_entry_point_reaches_is_a_warning_at_most_until_it_is_named(stage, name):
    members = {
        "app/libplugin.so": Library(needs=[name]),
        "app/lib/libleaf.so.1": replace(LEAF, value=3),
    }
    site = stage.site(stage.app(ext(), members))
    run_in(site, open_by_path("app/libplugin.so")).failed(name)
    assert severity_of(stage, site, name) == "warning"
    assert severity_of(stage, site / "app/libplugin.so", name) == "error"


def test_a_library_that_is_only_named_like_a_module_is_none(stage):
    members = {"app/libhelper.abi3.so": Module("other", needs=[HASHED])}
    assert severity_of(stage, stage.site(stage.app(ext(), members)), HASHED) == "warning"


@pytest.mark.parametrize(
    ("needs", "sibling", "severity"),
    [
        (ABSENT, None, "error"),
        (ABSENT, "libfine.so", "warning"),
        (ABSENT, "libfine-0123abcd.so", "error"),
        (HASHED, "libfine.so", "error"),
    ],
)
def test_libraries_stand_in_where_there_is_no_module(stage, needs, sibling, severity):
    members = {"app/libmain.so": Library(needs=[needs])}
    members |= {f"app/{sibling}": LEAF if needs == ABSENT else Library()} if sibling else {}
    assert severity_of(stage, stage.site(stage.wheel("app", members)), needs) == severity


@pytest.mark.parametrize(("how", "severity"), [("opens", "error"), ("needs", "warning")])
def test_opening_cudart_in_vain_is_an_error_while_some_runtime_is_installed(stage, how, severity):
    library = (
        frameworks.xla("libxla.so")
        if how == "opens"
        else Library("libxla.so", needs=["libcudart.so.12"])
    )
    site = stage.site(
        stage.app(ext(), under("app", library)), *frameworks.toolkit(stage, 11, "cuda_runtime")
    )
    run_in(site, open_by_path("app/libxla.so")).failed("libcudart.so.12")
    assert severity_of(stage, site, "libcudart.so.12") == severity


def test_a_wheel_that_opens_cudart_and_asks_for_none_has_no_error(stage):
    stage.check(stage.app(ext(), under("app", frameworks.xla("libxla.so"))), expect=0)


def test_a_module_that_fails_vouches_for_nothing(stage):
    site = torch_and_torchvision(stage, torch_needs=[ABSENT])
    assert severity_of(stage, site, "libleaf.so.1") == "error"


def test_an_unrelated_module_vouches_for_nothing(stage):
    assert severity_of(stage, torch_and_torchvision(stage, requires=[]), "libleaf.so.1") == "error"


def test_a_module_vouches_by_soname_too(stage):
    core = Module("_core", needs=["libleaf.so.1.2"], runpath="$ORIGIN")
    site = stage.site(stage.app(ext(LEAF), {"app/_core.so": core, "app/libleaf.so.1.2": LEAF}))
    assert run_in(site, f"import app._core; {IMPORT}").succeeded() == "2"
    assert severity_of(stage, site, "libleaf.so.1") == "note"


def test_no_module_vouches_for_a_program(stage):
    members = {"app/tool": Program(needs=[LEAF]), **under("app", LEAF)}
    site = stage.site(stage.app(ext(LEAF, runpath="$ORIGIN"), members))
    assert severity_of(stage, site, "libleaf.so.1") == "error"


def test_a_note_leads_to_no_edit(stage):
    site = torch_and_torchvision(stage)
    before = snapshot(site)
    stage.wheelfix(site, expect=0)
    assert snapshot(site) == before


def test_a_file_outside_site_packages_is_edited_only_by_force(stage):
    libraries = under(".data/data/lib", Library("libtop.so", needs=[LEAF]), LEAF)
    plain = stage.install(stage.wheel("tbb", libraries, purelib=True), split=False)
    code = open_by_path(str(plain.prefix / "lib/libtop.so"))
    before = snapshot(plain.prefix)
    stage.wheelfix(plain.prefix)
    assert snapshot(plain.prefix) == before
    plain.run(code).failed(NOT_FOUND)
    stage.wheelfix("--force", plain.prefix, expect=0)
    plain.run(code).succeeded()


@pytest.mark.parametrize("with_variable", [False, True])
def test_a_host_copy_does_not_change_the_plan(stage, with_variable):
    site = stage.site(stage.app(ext(CUBLAS), requires=["nvidia-cublas-cu11"]), stage.cublas())
    env = library_path(stage, replace(CUBLAS, value=9)) if with_variable else {}
    (change,) = stage.wheelfix("--json", site, expect=0, env=env).changes(kind="search-path")
    assert change["new"] == "$ORIGIN/../nvidia/cublas/lib"
    assert run_in(site).succeeded() == "40"


def test_a_library_that_ld_library_path_alone_supplies_is_fine(stage):
    site, env = stage.site(stage.app(ext(LEAF))), library_path(stage, LEAF)
    assert run_in(site, env=env).succeeded() == "2"
    assert stage.check(site, expect=0, env=env).findings() == []


def test_a_healthy_environment_costs_a_few_lines_and_gets_no_edit(stage, wheelfix):
    plugins = {
        f"app/plugins/lib{n}.so": Library(needs=[f"libhost{n}.so.1"], rpath=f"/build/{n}")
        for n in range(20)
    }
    site = stage.site(stage.app(ext(), plugins))
    before = snapshot(site)
    assert len(wheelfix("check", site, expect=0).stdout.splitlines()) <= 15
    wheelfix(site, expect=0)
    assert snapshot(site) == before


def test_a_hundred_files_that_miss_one_library_are_one_finding(stage, wheelfix):
    site = stage.site(stage.wheel("app", modules(0, failing=100)))
    assert len(only(stage.check(site, expect=1))["files"]) == 100
    text = wheelfix("check", site, expect=1).stdout
    assert text.count(ABSENT) == 1 and len(text.splitlines()) <= 6


def test_a_repair_ends_with_the_report_on_what_is_left(stage, wheelfix):
    module = Module("_ext", needs=[LEAF, "libgone-0123abcd.so"])
    site = stage.site(stage.app(module, under("app/lib", LEAF)))
    report = wheelfix("--json", site, expect=1)
    assert only(report, library="libleaf.so.1")["fixed"]
    assert report.findings(fixed=False) == stage.check(site, expect=1).findings() != []


# .note.dlopen


@pytest.mark.parametrize("priority", ["required", "recommended", "suggested"])
def test_a_name_in_a_dlopen_note_is_led_to_whatever_its_priority(stage, priority):
    wheel = stage.app(opening(ext(value=1), "libleaf.so.1", priority), under("app/lib", LEAF))
    stage.load(wheel).failed("libleaf.so.1")
    assert severity_of(stage, wheel, "libleaf.so.1") == "warning"
    assert stage.load(stage.repaired(wheel)).succeeded() == "1"


def test_a_required_name_that_nothing_has_is_a_warning(stage):
    assert severity_of(stage, stage.site(stage.app(opening(ext(), ABSENT))), ABSENT) == "warning"


@pytest.mark.parametrize(("runpath", "changes"), [("$ORIGIN/lib", 0), ("$ORIGIN", 1)])
def test_one_of_a_notes_alternatives_is_enough(stage, runpath, changes):
    note = '[{"soname": ["libleaf.so.2", "libleaf.so.1"], "priority": "required"}]'
    module = with_dlopen_note(ext(opens=["libleaf.so.1"], runpath=runpath), note)
    report = stage.repair(stage.app(module, under("app/lib", LEAF)), "--strict")
    assert len(report.changes()) == changes
    stage.load(*report.outputs).succeeded()


@pytest.mark.parametrize(
    "note", ["", "[{", "{}", "[1]", '[{"soname": "libx.so"}]', '[{"soname": [1, ""]}]']
)
def test_a_malformed_note_names_nothing(stage, note):
    assert stage.check(stage.app(with_dlopen_note(ext(), note)), expect=0).findings() == []


# --ignore and --strict


@pytest.fixture
def two_failures(stage) -> Path:
    members = {"app/a/_ext.so": ext(LEAF), "app/b/_ext.so": ext(LEAF), **under("app/lib", LEAF)}
    return stage.wheel("app", members)


@pytest.mark.parametrize(
    ("ignored", "left"),
    [
        (["off-path"], []),
        (["off-path:app/a/*"], ["app/b/_ext.so"]),
        (["off-path:app/a/*", "off-path:*/b/_ext.so"], []),
        (["off-path:_ext.so"], []),
        (["missing-library", "off-path:other/*"], ["app/a/_ext.so", "app/b/_ext.so"]),
    ],
)
def test_ignore_drops_a_finding_with_its_exit_status_and_its_repair(
    stage, two_failures, ignored, left
):
    options = [f"--ignore={value}" for value in ignored]
    report = stage.check(*options, two_failures, expect=1 if left else 0)
    assert [file for finding in report.findings() for file in finding["files"]] == left
    assert [change["file"] for change in stage.repair(two_failures, *options).changes()] == left


def test_every_code_can_be_ignored(stage, two_failures):
    options = [f"--ignore={code}" for code in CODES]
    assert stage.check("--strict", *options, two_failures, expect=0).findings() == []


def test_strict_fails_on_a_warning_that_is_left_and_still_writes_the_wheel(stage):
    stage.repair(stage.app(ext(), purelib=True), "--strict")
    wheel = stage.app(Module("_ext", needs=[ABSENT]))
    stage.check(wheel, expect=0)
    stage.check("--strict", wheel, expect=1)
    stage.check("--strict", "--ignore", "missing-library", wheel, expect=0)
    assert stage.repaired(wheel, "--strict", expect=1).is_file()
