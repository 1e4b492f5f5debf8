"""An example of each kind of finding, with the failure that the real loader shows for it."""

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
from fixtures.gpu_code import fat_binary, holding, write_versioned_driver
from fixtures.loader import run, run_isolated
from fixtures.matrix.cases import BLOCKED, NO_SPARE_NOTES
from fixtures.record import wheel_record_problems
from fixtures.tree import write_tree
from fixtures.wheels import PY3_TAG, read_members
from tests.e2e import frameworks
from tests.e2e.finding_parts import ABSENT, CODES, HASHED, library_path, torch_and_torchvision
from tests.e2e.imported import Scene
from tests.e2e.kernel import check_under, nvidia_module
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
)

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


@example("deleted-file", "error", "libleaf.so.1", "--force-reinstall --no-deps /", "/app-1.0-cp")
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


@example("deleted-file", "error", "libleaf.so.1", "--upgrade --force-reinstall --no-deps app==1.0")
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


@example("loaded-first", "note", "libleaf.so.1", EXT)
def as_torch_does_for_torchvision(stage):
    site = torch_and_torchvision(stage)
    run_in(site, open_by_path(EXT)).failed(NOT_FOUND)
    assert run_in(site).succeeded() == "2"
    return stage.check("--strict", site, expect=0)


@example("optional-library", "note", ABSENT)
def suggested_by_a_note(stage):
    site = stage.site(stage.app(replace(opening(ext(), ABSENT, "suggested"), opens=())))
    run_in(site).succeeded()
    return stage.check("--strict", site, expect=0)


@example("several-pythons", "note", "--python-version")
def in_a_py3_wheel(stage):
    return stage.repair(stage.cublas_user(tag=PY3_TAG), "--strict")


@example("bundled-driver", "error", "libcuda-d63b0eb9.so.535.104.05", "--bundle")
def as_auditwheel_names_it(stage):
    driver = Library("libcuda-d63b0eb9.so.535.104.05")
    module = ext(driver, rpath="$ORIGIN/../app.libs")
    return stage.check(stage.app(module, under("app.libs", driver)), expect=1)


@example("bundled-package", "warning", "libleaf.so.1", "site-packages/base", "--python")
def reached_through_the_builds_path(stage):
    folder = LEAF.write(stage.folder / "site-packages/base" / LEAF.soname).parent
    return stage.wheelfix("--json", "--bundle", stage.app(ext(LEAF, rpath=str(folder))), expect=0)


@example("uninstallable", "error", "app-1.0.data/lib/file", "must lie in")
def outside_every_scheme(stage):
    return stage.withheld(stage.app(ext(), {".data/lib/file": ""}))


def bundled_with(stage, library: Library, expect: int = 0):
    folder = library.write(stage.folder / "machine" / library.soname).parent
    wheel = stage.app(ext(library, rpath=str(folder)))
    return stage.wheelfix("--json", "--bundle", wheel, expect=expect)


@example("host-library", "error", "libmpi.so.40", "--exclude", "--include")
def an_mpi(stage):
    return bundled_with(stage, Library("libmpi.so.40"), expect=1)


@example("built-in-path", "warning", "/etc/ssl/certs", "CURLOPT_CAINFO")
def to_certificates(stage):
    return bundled_with(stage, Library("libcurl.so.4", strings=["/etc/ssl/certs"]))


@example("unknown-licence", "note", "app.libs/libleaf-")
def of_a_library_without_a_package(stage):
    return bundled_with(stage, LEAF)


@example("needless-copy", "note", "nvidia-cublas-cu11", " kB")
def of_a_catalog_library(stage):
    copy = Library("libcublas-0123abcd.so.11.10.3.66")
    wheel = stage.app(ext(copy, rpath="$ORIGIN/../app.libs"), under("app.libs", copy))
    return stage.check("--strict", wheel, expect=0)


@example("several-copies", "note", "app/libleaf.so app/libleaf.so.1 app/libleaf.so.1.0")
def in_place_of_links(stage):
    copies = {f"app/libleaf.so{version}": LEAF for version in ("", ".1", ".1.0")}
    report = stage.check("--strict", stage.app(ext(LEAF, rpath="$ORIGIN"), copies), expect=0)
    assert only(report, code="several-copies")["bytes"] == 2 * len(LEAF.compile())
    return report


@example("excluded-repair", "note", "libcublas.so.11", "nvidia-cublas-cu11", "--bundle")
def with_auditwheels_exclude_list(stage):
    wheel = stage.app(ext(CUBLAS), requires=["nvidia-cublas-cu11"])
    report = stage.repair("--strict", "--exclude", "libcublas*", wheel)
    stage.load(*report.outputs, stage.cublas()).failed(NOT_FOUND)
    return report


@pytest.mark.parametrize(("code", "severity", "words", "make_report"), EXAMPLES)
def test_example(stage, code, severity, words, make_report):
    finding = only(make_report(stage), code=code, severity=severity, fixed=False)
    text = " ".join([finding["library"], *finding["files"], finding["message"], finding["fix"]])
    assert [word for word in words if word not in text] == [], text
    assert finding["fix"] or severity == "note"


def scene_with(stage, members):
    scene = Scene(stage)
    scene.add("app", members)
    return scene


@example("undefined-symbol", "error", "libleaf.so.1", "leaf_new", EXT)
def of_another_release(stage):
    module = ext(replace(LEAF, exports=["leaf_new"]), runpath="$ORIGIN")
    return check_failing(stage, stage.site(stage.app(module, under("app", LEAF))), "leaf_new")


@example("stale-alias", "error", "libleaf.so.1", "libleaf.so.1.1")
def after_an_upgrade(stage):
    site = stage.site(stage.app(ext(LEAF), {"app/lib/libleaf.so.1.1": LEAF}))
    stage.wheelfix(site, expect=0)
    (site / "app/lib/libleaf.so.1.1").rename(site / "app/lib/libleaf.so.1.2")
    return check_failing(stage, site, NOT_FOUND)


@example("wrong-build", "error", "python3.6")
def for_another_python(stage):
    scene = scene_with(stage, {"app/_ext.cpython-36m-x86_64-linux-gnu.so": ext()})
    return scene.fails(IMPORT, "No module named")


@example("static-tls", "error", "GLIBC_TUNABLES")
def too_large(stage):
    source = "static __thread char b[9000]; char *block(void) { return b; }"
    module = ext(source=source, flags=["-ftls-model=initial-exec"])
    return check_failing(stage, stage.site(stage.app(module)), "static TLS")


@example("import-order", "warning", "libleaf.so.1", "old._ext", "app._ext")
def two_copies_of_one_library(stage):
    new = replace(LEAF, exports=["leaf_new"])
    members = {"old/_ext.so": ext(LEAF, runpath="$ORIGIN"), EXT: ext(new, runpath="$ORIGIN")}
    scene = scene_with(stage, members | under("old", LEAF) | under("app", new))
    scene.environment.run("import old._ext, app._ext").failed("leaf_new")
    return scene.works(IMPORT)


@example("traced-failure", "error", ABSENT)
def opened_by_ctypes(stage):
    scene, code = Scene(stage), f"import ctypes; ctypes.CDLL('{ABSENT}')"
    return scene.fails(code, NOT_FOUND, "--trace", f'{scene.environment.python} -c "{code}"')


@example("import-failed", "error", "ZeroDivisionError")
def failing_in_python(stage):
    scene = Scene(stage)
    scene.add("p", {"p.py": "1 / 0"})
    return scene.fails("import p", "ZeroDivisionError", "--import", "p")


@example("trace-inconclusive", "error", "status 3")
def failing_by_itself(stage):
    return stage.check(Scene(stage).prefix, "--trace", "/bin/sh -c '/bin/true; exit 3'", expect=1)


@example("unchecked-symbols", "note", EXT, "--with")
def from_a_wheel_that_was_not_given(stage):
    return stage.check(stage.repaired(stage.cublas_user()), "--strict", expect=0)


def with_kernels(stage, containers: bytes) -> Path:
    return stage.app(holding(ext(), containers))


@example("wrong-gpu", "error", "sm_120", "sm_90")
def newer_than_its_cubins(stage):
    return stage.check(with_kernels(stage, fat_binary("sm_90")), "--gpu=sm_120", expect=1)


@example("driver-too-old", "error", "535", "550")
def for_its_ptx(stage):
    wheel = with_kernels(stage, fat_binary("compute_80"))
    return stage.check(wheel, "--gpu=sm_90", "--driver=535", expect=1)


@example("driver-mismatch", "error", "575.57.08", "575.51.03", "restart")
def after_an_update(stage):
    site = stage.site(with_kernels(stage, fat_binary("sm_80")))
    env = {"LD_LIBRARY_PATH": write_versioned_driver(stage.new_folder("driver"), "575.57.08")}
    return check_under(nvidia_module("575.51.03"), stage, site, env=env)


@example("unchecked-gpu", "note", EXT)
def in_a_damaged_container(stage):
    return stage.check(with_kernels(stage, b"garbage!"), "--gpu=sm_90", expect=0)


def test_every_code_has_an_example():
    assert {case.values[0] for case in EXAMPLES} == set(CODES)


def test_every_code_has_one_entry_in_the_manual():
    manual = (ROOT / "docs/findings.md").read_text()
    sections = re.findall(r"^### `([a-z-]+)`\n\n((?:.+\n)+)", manual, re.MULTILINE)
    assert sorted(code for code, _ in sections) == sorted(CODES)
    for code, text in sections:
        headings = re.findall(r"^- \*\*(.*):\*\* \S", text, re.MULTILINE)
        assert headings == ["Meaning", "Example", "What to do"], code
