"""What --bundle does with each library that a wheel needs."""

import hashlib
import json
import shutil
import sys
from dataclasses import replace

import pytest

from fixtures.binaries import Library, Module, Program
from fixtures.loader import run
from fixtures.record import wheel_record_problems
from fixtures.tree import snapshot, write_tree
from fixtures.wheels import PLATFORM, read_members
from tests.e2e.release.machines import copies, machine
from tests.e2e.stage import (
    CUBLAS,
    EXT,
    IMPORT,
    LEAF,
    NOT_FOUND,
    PYTHON,
    calling,
    dynamic,
    ext,
    only,
    opening,
    readelf,
    under,
    unfixed,
)

VERSIONED = replace(LEAF, version_script="LEAF_1 { global: leaf; };")
MIDDLE = Library("libmiddle.so.3", exports=["middle"], **calling(VERSIONED, value=10))
DRIVER = Library("libcuda.so.1")
PYTHON_LIBRARY = f"lib{PYTHON}.so.1.0"


def bundle(stage, wheel, *libraries: Library, options=(), expect=0):
    """Bundles from a folder that is gone afterwards. A second run must change nothing."""
    folder = machine(stage, *libraries)
    words = [f"--ldpaths={folder}", *options, wheel]
    report = stage.withheld(*words) if expect else stage.repair("--bundle", *words)
    shutil.rmtree(folder)
    return report


def hashed(library: Library, name: str | None = None) -> str:
    mark = hashlib.sha256(library.compile()).hexdigest()[:8]
    return (name or library.soname).replace(".", f"-{mark}.", 1)


def reasons(report) -> dict[str, str]:
    return {row["library"]: row["reason"] for row in report.target["left_out"]}


def test_a_chain_with_versions_is_copied_under_the_names_behind_its_links(stage):
    folder = write_tree(
        stage.folder / "machine", {"libleaf.so.1.5": VERSIONED, **under(".", MIDDLE)}
    )
    (folder / LEAF.soname).symlink_to("libleaf.so.1.5")
    wheel = stage.app(ext(MIDDLE, rpath=f"{folder}::$ORIGIN/plugins"))
    before = snapshot(folder)
    report = stage.repair("--bundle", "--strict", wheel)
    assert snapshot(folder) == before
    shutil.rmtree(folder)

    (output,) = report.outputs
    leaf = hashed(VERSIONED, "libleaf.so.1.5")
    assert copies(output) == [leaf, hashed(MIDDLE)]
    assert dynamic(output, EXT).entries == ["$ORIGIN/plugins", "$ORIGIN/../app.libs"]
    assert dynamic(output, f"app.libs/{hashed(MIDDLE)}")[1:] == (
        ["$ORIGIN"],
        [leaf],
        hashed(MIDDLE),
    )
    assert dynamic(output, f"app.libs/{leaf}").tag is None
    origins = {change["old"] for change in report.changes(kind="bundled")}
    assert origins == {str(folder / "libleaf.so.1.5"), str(folder / MIDDLE.soname)}
    stage.load(wheel).failed(NOT_FOUND)
    assert stage.install(output, installer="pip").run(IMPORT).succeeded() == "12"


def test_two_modules_keep_their_own_builds_of_one_name(stage):
    members = {}
    for name, value in (("one", 1), ("two", 20)):
        folder = machine(stage, replace(LEAF, value=value))
        members[f"app/{name}.so"] = Module(name, **calling(LEAF, runpath=str(folder)))
    output = stage.repaired(stage.wheel("app", members), "--bundle")
    code = "from app import one, two; print(one.value(), two.value())"
    assert stage.load(output, code=code).succeeded() == "1 20"


@pytest.mark.parametrize("variable", ["LD_LIBRARY_PATH", "AUDITWHEEL_LD_LIBRARY_PATH"])
def test_stubs_and_builds_for_newer_processors_are_passed_over(stage, variable):
    wrong = replace(LEAF, value=9)
    places = ["stubs", "real/glibc-hwcaps/x86-64-v2", "real/tls"]
    folder = write_tree(stage.folder, {f"{place}/{LEAF.soname}": wrong for place in places})
    LEAF.write(folder / "real" / LEAF.soname)
    env = {variable: f"{folder}/stubs:{folder}/real"}
    report = stage.repair("--bundle", stage.app(ext(LEAF)), env=env)
    assert stage.load(*report.outputs).succeeded() == "2"


def test_what_others_supply_is_left_out_although_the_machine_has_it(stage):
    names = [DRIVER.soname, PYTHON_LIBRARY, "libz.so.1", "libhosts.so.1"]
    module = Module("_ext", needs=[CUBLAS, *names], imports=["cublas"])
    wheel = stage.app(module, requires=["nvidia-cublas-cu11"])
    options = ["--exclude=libhosts*", "--include=libcuda.*", "--strict"]
    report = bundle(stage, wheel, CUBLAS, *map(Library, names), options=options)
    assert copies(*report.outputs) == []
    expected = ["wheel", "driver", "python", "tag", "excluded"]
    assert reasons(report) == dict(zip([CUBLAS.soname, *names], expected, strict=True))
    assert dynamic(*report.outputs, EXT).needed == [CUBLAS.soname, names[0], *names[2:]]


def test_an_excluded_library_is_still_led_to_and_needs_no_requirement(stage):
    report = bundle(stage, stage.app(ext(CUBLAS)), options=["--exclude=libcublas*", "--strict"])
    assert stage.install(*report.outputs, stage.cublas()).run(IMPORT).succeeded() == "40"


def test_a_bundled_library_is_led_to_another_wheel(stage):
    user = Library("libuser.so.1", exports=["user"], **calling(CUBLAS, runpath="/usr/local/cuda"))
    wheel = stage.app(ext(user), requires=["nvidia-cublas-cu11"])
    report = bundle(stage, wheel, user, CUBLAS, options=["--strict"])
    assert copies(*report.outputs) == [hashed(user)]
    assert stage.install(*report.outputs, stage.cublas()).run(IMPORT).succeeded() == "40"


@pytest.mark.parametrize(("requires", "count"), [([], 1), (["intel-openmp"], 0)])
def test_a_catalog_library_outside_the_stacks_is_bundled_unless_required(stage, requires, count):
    openmp = Library("libiomp5.so")
    report = bundle(stage, stage.app(ext(openmp), requires=requires), openmp, options=["--strict"])
    assert len(copies(*report.outputs)) == count


@pytest.mark.parametrize(("requires", "count"), [([], 1), (["base"], 0)])
def test_only_a_required_distribution_of_the_interpreter_supplies(stage, requires, count):
    environment = stage.install(stage.wheel("base", under("base/lib", LEAF)))
    wheel = stage.app(ext(LEAF), requires=requires)
    report = bundle(stage, wheel, LEAF, options=[f"--python={environment.python}", "--strict"])
    assert len(copies(*report.outputs)) == count
    environment.install(*report.outputs)
    assert environment.run(IMPORT).succeeded() == "2"


def test_an_included_library_brings_what_it_opens(stage):
    part = Library("libnvrtc-builtins.so.12.4")
    nvrtc = Library("libnvrtc.so.12", opens=[part.soname], strings=[part.soname])
    wheel = stage.app(ext(nvrtc))
    report = bundle(stage, wheel, nvrtc, part, options=["--include=libnvrtc.so*", "--strict"])
    assert copies(*report.outputs) == sorted([hashed(nvrtc), part.soname])
    stage.load(*report.outputs).succeeded()


@pytest.mark.parametrize(("priority", "count"), [("required", 2), ("suggested", 1)])
def test_a_bundled_library_brings_only_what_it_must_open(stage, priority, count):
    opener = opening(Library("libopener.so.1"), LEAF.soname, priority)
    assert len(copies(*bundle(stage, stage.app(ext(opener)), opener, LEAF).outputs)) == count


def test_a_library_that_is_not_found_is_an_error(stage):
    report = bundle(stage, stage.app(ext(MIDDLE)), MIDDLE, expect=1)
    finding = only(report, severity="error")
    assert (finding["library"], finding["files"]) == (LEAF.soname, [f"app.libs/{hashed(MIDDLE)}"])
    assert str(stage.folder / "machine") in finding["message"]


@pytest.mark.parametrize(
    ("command", "libraries", "status", "verdict"),
    [
        ([], [VERSIONED], 0, "repaired"),
        ([], [], 1, "not ready for release, so nothing was written"),
        (["check"], [], 1, "not ready for release, so nothing would be written"),
    ],
)
def test_only_a_wheel_without_errors_is_called_repaired(stage, command, libraries, status, verdict):
    wheel = stage.app(ext(MIDDLE))
    folder = machine(stage, MIDDLE, *libraries)
    text = stage.wheelfix(*command, "--bundle", "--ldpaths", folder, wheel, expect=status).stdout
    assert text.splitlines()[0] == f"{wheel}: {verdict}"


def test_an_ignored_lack_does_not_hold_the_tag_back(stage):
    report = bundle(stage, stage.app(ext(LEAF)), options=["--ignore=missing-library"])
    assert "manylinux" in report.outputs[0].name


def test_a_script_reaches_the_copies_and_keeps_libpython(stage):
    members = {".data/scripts/tool": Program(**calling(LEAF))}
    members["app/embedder"] = Program(needs=[PYTHON_LIBRARY])
    report = bundle(stage, stage.wheel("app", members), LEAF)
    assert unfixed(report) == {("missing-library", PYTHON_LIBRARY)}
    assert PYTHON_LIBRARY in dynamic(*report.outputs, "app/embedder").needed
    assert run([stage.install(*report.outputs).prefix / "bin/tool"]).succeeded() == "2"


@pytest.mark.parametrize("folder", ["", ".data/platlib/"])
def test_a_purelib_wheel(stage, folder):
    wheel = stage.wheel("app", {folder + EXT: ext(LEAF)}, purelib=True)
    report = bundle(stage, wheel, LEAF, options=["--strict"])
    assert stage.install(*report.outputs).run(IMPORT).succeeded() == "2"


def test_a_bundled_library_can_lose_its_executable_stack(stage):
    greedy = replace(LEAF, flags=["-Wl,-z,execstack"])
    wheel = stage.app(ext(LEAF))
    assert unfixed(bundle(stage, wheel, greedy)) == {("executable-stack", "")}
    report = bundle(stage, wheel, greedy, options=["--clear-execstack", "--strict"])
    assert " RWE " not in readelf("--segments", *report.outputs, f"app.libs/{hashed(greedy)}")


def test_strip_and_the_name_of_the_folder(stage):
    report = bundle(stage, stage.app(ext(LEAF)), LEAF, options=["--strip", "-L/libs"])
    for member in (EXT, f"app/libs/{hashed(LEAF)}"):
        assert ".symtab" not in readelf("--sections", *report.outputs, member)
    assert stage.load(*report.outputs).succeeded() == "2"


def test_a_failed_strip_leaves_nothing_behind(stage):
    temporary = write_tree(stage.folder / "temporary", {"kept": ""})
    env = {"STRIP": "false", "TMPDIR": temporary}
    report = stage.wheelfix("--bundle", "--strip", stage.app(ext()), env=env, expect=2)
    assert f"{EXT}: cannot be stripped" in report.stderr
    assert [path.name for path in temporary.iterdir()] == ["kept"]
    assert not (stage.folder / "wheelhouse").exists()


def test_the_bytes_depend_on_the_level_and_not_on_the_threads(stage):
    large = replace(LEAF, source="const char bulk[7 << 20] = {1};")
    options = ["--bundle", f"--ldpaths={machine(stage, large)}", stage.app(ext(LEAF))]
    outputs = [
        stage.wheelfix.repair(option, "-w", option[1:], *options)[0]
        for option in ("-j1", "-j3", "-z0")
    ]
    assert outputs[0].read_bytes() == outputs[1].read_bytes()
    assert outputs[0].stat().st_size < 1 << 20 < 7 << 20 < outputs[2].stat().st_size
    assert wheel_record_problems(outputs[2]) == []
    assert read_members(outputs[2]) == read_members(outputs[0])


@pytest.mark.parametrize("options", [[], ["--strip"]])
def test_each_wheel_of_a_release_is_what_it_would_be_alone(stage, options):
    """The third gets another libleaf, and so another edit of the same libmiddle."""
    shared = machine(stage, MIDDLE)
    leaves = [machine(stage, VERSIONED)] * 2 + [machine(stage, replace(VERSIONED, value=9))]
    wheels = [
        stage.app(
            ext(MIDDLE, rpath=f"{shared}:{leaf}", value=minor), tag=f"py3{minor}-none-{PLATFORM}"
        )
        for minor, leaf in enumerate(leaves, 10)
    ]
    together = stage.wheelfix.repair("--bundle", *options, *wheels)
    assert sorted(together[0].parent.iterdir()) == together
    for wheel, output in zip(wheels, together, strict=True):
        (alone,) = stage.wheelfix.repair("--bundle", *options, "-w", "alone", wheel)
        assert output.read_bytes() == alone.read_bytes()


def test_the_bill_of_materials_names_each_librarys_package(stage):
    """wheelfix itself needs Jansson, so every machine that runs the tests has its package."""
    tool = {"tools/rpm": "#!/bin/sh\nprintf 'a warning\\nleaf-libs\\t1.5-2.el8\\t'"}
    (write_tree(stage.folder, tool) / "tools/rpm").chmod(0o755)
    wheel = stage.app(ext(LEAF, Library("libjansson.so.4"), rpath=str(machine(stage, LEAF))))
    report = stage.repair("--bundle", wheel, env={"PATH": stage.folder / "tools"})
    document = json.loads(
        read_members(*report.outputs)["app-1.0.dist-info/sboms/wheelfix.cdx.json"]
    )
    leaf, jansson = document["components"]
    assert (leaf["name"], leaf["version"]) == ("leaf-libs", "1.5-2.el8")
    assert leaf["bom-ref"] == f"app.libs/{hashed(LEAF)}"
    assert document["dependencies"][0]["dependsOn"] == [leaf["bom-ref"], jansson["bom-ref"]]
    if shutil.which("dpkg-query"):
        version = run(["dpkg-query", "-Wf", "${Version}", "libjansson4"]).succeeded()
        assert (jansson["name"], jansson["version"]) == ("libjansson4", version)
        assert jansson["purl"].startswith("pkg:deb/")


def test_check_says_what_would_be_done_and_writes_nothing(stage):
    folder = machine(stage, LEAF)
    wheel = stage.app(ext(LEAF, CUBLAS), requires=["nvidia-cublas-cu11"])
    before = snapshot(stage.folder)
    text = stage.wheelfix("check", "--bundle", "--ldpaths", folder, wheel, expect=0).stdout
    assert snapshot(stage.folder) == before
    for part in (
        "would be",
        f"kB  {folder}/libleaf.so.1",
        "nvidia-cublas-cu11 supplies",
        "manylinux",
    ):
        assert part in text


def test_a_wheel_without_elf_files_passes_only_if_allowed(stage):
    wheel = stage.wheel("app", {"app.py": ""}, tag="py3-none-any", purelib=True)
    assert "--allow-pure-python-wheel" in only(bundle(stage, wheel, expect=1))["fix"]
    (output,) = bundle(stage, wheel, options=["--allow-pure-python-wheel"]).outputs
    assert (output.name, output.read_bytes()) == (wheel.name, wheel.read_bytes())


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["--strip"], "--strip needs --bundle"),
        (["--plat=linux_x86_64"], "expected auto"),
        (["--plat=manylinux_2_17_s390x"], "no tag for this wheel"),
        (["--plat=musllinux_1_2"], "another C library"),
        (["--bundle", "-z10"], "from 0 to 9"),
        (["--bundle", "-L/../x"], "such as .libs"),
        (["--bundle", sys.executable], "is for wheels"),
    ],
)
def test_bad_usage(stage, words, complaint):
    wheel = stage.app(Module("_ext", needs=["libc.so.6"]))
    assert complaint in stage.wheelfix(*words, wheel, expect=2).stderr
    assert not (stage.folder / "wheelhouse").exists()
