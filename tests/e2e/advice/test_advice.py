"""Each command that `check` prints is pasted into bash, with real pip and uv behind it.

Afterwards the fault is gone, and every import that worked still works.
"""

import re
import shlex
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from fixtures.binaries import Library, Module, Program
from fixtures.environment import INSTALLERS
from fixtures.loader import run
from fixtures.tree import snapshot, write_tree
from tests.e2e.stage import (
    CUBLAS,
    EXT,
    IMPORT,
    LEAF,
    NOT_FOUND,
    TO_CUBLAS,
    calling,
    dynamic,
    ext,
    only,
    run_in,
    under,
)

COMMAND = re.compile(r"^  fix +(?:[^:\n]*: )?((?:wheelfix|uv|pip|\S*python\S*) .*)", re.MULTILINE)
OTHER = "import other._ext as ext; print(ext.value())"
CUDART = Library("libcudart.so.12", exports=["cudart"], value=100)


def printed(stage, *arguments) -> list[str]:
    return COMMAND.findall(stage.wheelfix("check", "-v", *arguments).stdout)


def follow(stage, *arguments, index=()) -> list[str]:
    """Runs the printed lines from top to bottom. `index` has the wheels that installers see."""
    links = stage.new_folder("index")
    links.mkdir()
    for wheel in index:
        shutil.copy(wheel, links)
    variables = {
        "PATH": f"{stage.wheelfix.program.parent}:{Path(sys.executable).parent}:/usr/bin",
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": links,
        "PIP_NO_COMPILE": "0",
        "UV_OFFLINE": "1",
        "UV_FIND_LINKS": links,
        "UV_NO_CACHE": "1",
        "UV_NO_CONFIG": "1",
    }
    lines = printed(stage, *arguments)
    assert lines
    for line in lines:
        done = run(["/bin/bash", "-c", line], variables, cwd=stage.folder)
        # A repair says 1 while another fault is left, which a later line cures.
        assert done.code == 0 or (done.code == 1 and line != lines[-1]), done
    return lines


def other(stage, *libraries, requires=(), version="1.0", **fields):
    members = {"other/_ext.so": ext(*libraries, **fields)}
    return stage.wheel("other", members, requires=requires, version=version)


def base(stage, version, soname):
    library = Library(soname, exports=["base"], value=int(version))
    return library, stage.wheel("base", under("base", library), version=version)


def cudnn(stage, major):
    library = Library(f"libcudnn.so.{major}", exports=["cudnn"], value=major)
    return library, stage.nvidia("cudnn-cu12", "cudnn", library, version=f"{major}.1")


def plain(stage, *wheels, installer="uv"):
    return stage.install(*wheels, split=False, installer=installer)


@pytest.mark.parametrize("installer", INSTALLERS)
def test_an_install_uses_the_packages_installer_and_both_ranges(stage, installer):
    (old, old_wheel), (_, new_wheel) = cudnn(stage, 8), cudnn(stage, 9)
    requires = ["nvidia-cudnn-cu12==9.1; sys_platform == 'win32'", "nvidia-cudnn-cu12>=8.1"]
    env = plain(stage, stage.app(ext(old), requires=requires), installer=installer)
    env.run(IMPORT).failed(NOT_FOUND)
    finding = only(stage.check(env.prefix, expect=1), code="not-installed")
    assert [shlex.join(words) for words in finding["commands"]] == finding["fix"].split(" && ")

    (line,) = follow(stage, env.prefix, index=[old_wheel, new_wheel])
    assert line.startswith(f"{installer} ")
    assert env.run(IMPORT).succeeded() == "8"


def test_each_command_is_printed_once_and_the_repair_comes_last(stage):
    app = stage.app(ext(LEAF), under("app/lib", LEAF))
    env = plain(stage, app, other(stage, CUBLAS, requires=["nvidia-cublas-cu11"]))
    lines = follow(stage, env.prefix, index=[stage.cublas()])
    assert [part.split()[0] for line in lines for part in line.split(" && ")] == ["uv", "wheelfix"]
    assert env.run(f"{IMPORT}; {OTHER}").succeeded().split() == ["2", "40"]


def test_a_package_is_installed_again_before_it_is_repaired(stage):
    app = stage.app(
        ext(LEAF, CUDART, runpath="$ORIGIN"), under("app", LEAF) | under("app/x", CUDART)
    )
    env = plain(stage, app)
    env.find("app/libleaf*").unlink()
    follow(stage, env.prefix, index=[app])
    assert env.run(IMPORT).succeeded() == "102"


def test_another_major_is_installed_beside_the_one_in_use(stage):
    newer = Library("libcublas.so.12", exports=["cublas"], value=12)
    user = other(stage, newer, rpath=TO_CUBLAS, requires=["nvidia-cublas-cu12"])
    env = plain(stage, stage.cublas_user(), user, stage.nvidia("cublas-cu12", "cublas", newer))
    only(stage.check(env.prefix, expect=1), code="wrong-cuda-major")
    follow(stage, env.prefix, index=[stage.cublas()])
    assert env.run(f"{IMPORT}; {OTHER}").succeeded().split() == ["40", "12"]


@pytest.mark.parametrize(
    ("requires", "objection"),
    [
        (["nvidia-cudnn-cu12==9.1"], "other 1.0 requires nvidia-cudnn-cu12==9.1"),
        ([], "the libcudnn.so.9 that other 1.0 uses"),
    ],
    ids=["pin", "use"],
)
def test_an_install_that_would_break_another_package_is_a_conflict(stage, requires, objection):
    (old, _), (new, new_wheel) = cudnn(stage, 8), cudnn(stage, 9)
    app = stage.app(ext(old, CUDART, rpath="$ORIGIN"), under("app", CUDART))
    user = other(stage, new, rpath="$ORIGIN/../nvidia/cudnn/lib", requires=requires)
    site = stage.site(app, user, new_wheel)
    assert run_in(site, OTHER).succeeded() == "9"
    finding = only(stage.check(site, expect=1), severity="error")
    assert objection in finding["message"]
    assert finding["commands"] == []
    assert "a release of app that was built for nvidia-cudnn-cu12 9.1" in finding["fix"]


def test_builds_of_two_majors_get_separate_advice(stage):
    needs = [Library("libcudart.so.11.0"), cudnn(stage, 8)[0]]
    site = stage.site(stage.app(ext(*needs)), other(stage, CUDART, needs[1]))
    findings = stage.check(site, expect=1).findings(library="libcudnn.so.8")
    advised = {f["files"][0]: re.findall(r"cudnn-(cu\d+)", f["fix"]) for f in findings}
    assert advised == {EXT: ["cu11"], "other/_ext.so": ["cu12"]}


def test_an_unconfirmed_row_says_so(stage):
    site = stage.site(stage.app(ext(CUDART, Library("libnvinfer.so.10"))))
    report = stage.check(site, expect=1)
    assert "unconfirmed" in only(report, library="libnvinfer.so.10")["message"]
    assert "tensorrt" not in only(report, library="libcudart.so.12")["fix"]


def test_the_required_release_is_installed(stage):
    (old, old_wheel), (_, new_wheel) = base(stage, "1", "libb.so.1"), base(stage, "2", "libb.so.2")
    app = stage.app(ext(old, rpath="$ORIGIN/../base"), requires=["base<2"])
    env = plain(stage, app, new_wheel)
    env.run(IMPORT).failed(NOT_FOUND)
    follow(stage, env.prefix, index=[old_wheel, new_wheel])
    assert env.run(IMPORT).succeeded() == "1"


@pytest.mark.parametrize("installer", INSTALLERS)
def test_the_add_on_goes_back_when_another_package_pins_the_base(stage, installer):
    (old, old_wheel), (new, new_wheel) = (
        base(stage, "1", "libb.so.1"),
        base(stage, "2", "libb.so.2"),
    )
    apps = [
        stage.app(ext(library, rpath="$ORIGIN/../base"), requires=[f"base=={n}"], version=f"{n}.5")
        for n, library in ((1, old), (2, new))
    ]
    user = other(stage, old, rpath="$ORIGIN/../base", requires=["base==1"])
    env = plain(stage, apps[1], user, old_wheel, installer=installer)
    env.run(IMPORT).failed(NOT_FOUND)
    follow(stage, env.prefix, index=[*apps, old_wheel, new_wheel])
    assert env.run(f"{IMPORT}; {OTHER}").succeeded().split() == ["1", "1"]


def test_an_unmet_requirement_is_installed_within_its_range(stage):
    (old, old_wheel), (_, new_wheel) = base(stage, "1", "libb.so.1"), base(stage, "2", "libb.so.2")
    env = plain(stage, stage.app(ext(old, rpath="$ORIGIN/../base"), requires=["base<2"]))
    follow(stage, env.prefix, index=[old_wheel, new_wheel])
    assert env.run(IMPORT).succeeded() == "1"


@pytest.mark.parametrize("installer", INSTALLERS)
@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_bytes(b"\x7fELF\x02\x01")])
def test_a_lost_or_damaged_library_is_installed_again(stage, installer, harm):
    app = stage.app(ext(LEAF, runpath="$ORIGIN"), under("app", LEAF))
    site = stage.site(app)
    (site / "app-1.0.dist-info/INSTALLER").write_text(f"{installer}\n")
    harm(site / "app" / LEAF.soname)
    run_in(site).failed(LEAF.soname)
    follow(stage, site, index=[app])
    assert run_in(site).succeeded() == "2"


BACKEND = """import shutil, pathlib
def build_wheel(folder, *_, **__):
    (wheel,) = pathlib.Path("built").iterdir()
    shutil.copy(wheel, folder)
    return wheel.name
build_editable = build_wheel
"""
PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'


@pytest.mark.parametrize("editable", [[], ["-e"]])
def test_your_own_project_is_never_replaced_from_an_index(stage, plain_env, tmp_path, editable):
    own = stage.app(ext(LEAF, runpath="$ORIGIN"), under("app", LEAF))
    namesake = stage.app(ext(value=99))
    files = {"backend.py": BACKEND, "pyproject.toml": PYPROJECT, f"built/{own.name}": own}
    project = write_tree(tmp_path / "my project", files)
    plain_env.pip("install", "--no-index", *editable, project).succeeded()
    plain_env.find("app/libleaf*").unlink()
    plain_env.run(IMPORT).failed(NOT_FOUND)
    (line,) = follow(stage, plain_env.prefix, index=[namesake])
    assert shlex.split(line)[-2:] == [*(editable or ["--no-deps"]), str(project)]
    assert plain_env.run(IMPORT).succeeded() == "2"

    plain_env.find("app/libleaf*").unlink()
    shutil.rmtree(project)
    finding = only(stage.check(plain_env.prefix, expect=1), code="deleted-file")
    assert finding["commands"] == []
    assert project.as_uri() in finding["fix"]


def test_your_own_wheel_is_installed_again_while_it_is_there(stage):
    own = stage.app(ext(LEAF, runpath="$ORIGIN"), under("app", LEAF))
    env = plain(stage, own, installer="pip")
    env.find("app/libleaf*").unlink()
    env.run(IMPORT).failed(NOT_FOUND)
    follow(stage, env.prefix, index=[stage.app(ext(value=99))])
    assert env.run(IMPORT).succeeded() == "2"

    env.find("app/libleaf*").unlink()
    own.unlink()
    assert f"came from {own.as_uri()}" in stage.wheelfix("check", env.prefix, expect=1).stdout


def versioned(version):
    script = f"B_{version} {{ global: base; }};"
    return Library("libb.so.1", exports=["base"], value=version, version_script=script)


@pytest.mark.parametrize(
    ("code", "wanted", "installed"),
    [
        ("missing-version", versioned(1), versioned(2)),
        (
            "undefined-symbol",
            Library("libb.so.1", exports=["base"], value=1),
            Library("libb.so.1", exports=["based"]),
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_release_that_has_the_symbol_is_installed(stage, code, wanted, installed):
    old = stage.wheel("base", under("base", wanted), version="1")
    new = stage.wheel("base", under("base", installed), version="2")
    env = plain(stage, stage.app(ext(wanted, rpath="$ORIGIN/../base"), requires=["base<2"]), new)
    env.run(IMPORT).failed()
    assert only(stage.check(env.prefix, expect=1), code=code)["commands"]
    follow(stage, env.prefix, index=[old, new])
    assert env.run(IMPORT).succeeded() == "1"


@pytest.mark.parametrize(
    ("code", "harm"),
    [
        (
            "wrong-build",
            lambda path: path.rename(path.with_name("_ext.cpython-27-x86_64-linux-gnu.so")),
        ),
        ("unloadable-file", lambda path: path.write_bytes(b"<html>not found</html>")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_module_that_cannot_load_is_installed_again(stage, code, harm):
    app = stage.app(ext(value=5))
    env = plain(stage, app)
    harm(env.find(EXT))
    env.run(IMPORT).failed()
    assert stage.check(env.prefix, expect=1).findings(code=code)
    follow(stage, env.prefix, index=[app])
    assert env.run(IMPORT).succeeded() == "5"


def test_pip_is_not_told_to_replace_a_folder_that_others_share(stage):
    site = stage.site(stage.cublas_user(), stage.cublas(), cudnn(stage, 9)[1])
    (site / "nvidia/cublas/lib" / CUBLAS.soname).unlink()
    finding = only(stage.check(site, expect=1), code="deleted-file")
    assert finding["commands"] == []
    assert "shares a folder" in finding["fix"]


def test_conda_s_own_name_and_program_are_used(stage):
    env = plain(stage, stage.app(ext(LEAF), under("app", LEAF)))
    env.find("app/libleaf*").unlink()
    listing = '{"files": ["lib/python3/site-packages/app-1.0.dist-info/METADATA"]}'
    history = "# cmd: /opt/bin/micromamba create -p x\n"
    write_tree(env.prefix / "conda-meta", {"py-app-1.0-h1_0.json": listing, "history": history})
    (words,) = only(stage.check(env.prefix, expect=1), code="deleted-file")["commands"]
    assert words[:2] + words[-2:] == [
        "micromamba",
        "install",
        "--force-reinstall",
        "py-app=1.0=h1_0",
    ]


@pytest.mark.parametrize(
    ("framework_needs", "add_on_needs", "words"),
    [
        ([], [Library("libbase_cuda.so"), CUDART], "app is built for CUDA, and base for the CPU"),
        ([CUDART], [Library("libcudart.so.11.0")], "needs CUDA 11, and base is built for CUDA 12"),
    ],
    ids=["cpu", "major"],
)
def test_an_add_on_for_another_build_of_its_framework(stage, framework_needs, add_on_needs, words):
    library = Library("libbase.so", exports=["base"], **calling(*framework_needs, rpath="$ORIGIN"))
    framework = stage.wheel("base", under("base", library, *framework_needs))
    app = stage.app(ext(library, *add_on_needs, rpath="$ORIGIN/../base"))
    site = stage.site(app, framework)
    run_in(site).failed(NOT_FOUND)
    errors = stage.check(site, expect=1).findings(severity="error")
    assert len(errors) == len(add_on_needs)
    assert all(words in error["message"] and not error["commands"] for error in errors), errors


def test_a_library_in_the_prefix_is_reached_to_cure_an_error(stage):
    env = plain(stage, stage.app(ext(LEAF, runpath="$ORIGIN")))
    LEAF.write(env.prefix / "lib" / LEAF.soname)
    env.run(IMPORT).failed(NOT_FOUND)
    follow(stage, env.prefix)
    assert env.run(IMPORT).succeeded() == "2"


def test_otherwise_it_is_only_offered(stage):
    working = {f"app/{name}.so": Module(name) for name in "ab"}
    env = plain(stage, stage.app(ext(LEAF), working))
    LEAF.write(env.prefix / "lib" / LEAF.soname)
    assert stage.wheelfix("--json", env.prefix, expect=0).changes() == []
    env.run(IMPORT).failed(NOT_FOUND)
    follow(stage, env.prefix)
    assert env.run(f"import app.a, app.b; {IMPORT}").succeeded() == "2"


@pytest.mark.parametrize("code", ["missing-library", "ambiguous-provider"])
def test_a_library_that_may_be_meant_is_offered(stage, code):
    if code == "missing-library":
        wheels = [stage.app(ext(LEAF)), stage.wheel("base", under("base", LEAF))]
    else:
        copies = under("app/a", LEAF) | under("app/b", replace(LEAF, value=3))
        wheels = [stage.app(ext(LEAF), copies)]
    site = stage.site(*wheels)
    only(stage.check(site, expect=1), code=code)
    follow(stage, site)
    assert run_in(site).succeeded() == "2"


@pytest.mark.parametrize("holder", ["app", "base"], ids=["repair", "offer"])
def test_a_command_that_would_do_harm_is_not_printed(stage, holder):
    """The folder with the missing library also has a namesake of one that the system supplies."""
    folder = under(f"{holder}/lib", LEAF, Library("libm.so.6"))
    module = Module("_ext", needs=[LEAF, "libm.so.6"])
    wheels = [stage.app(module), stage.wheel(holder, folder)]
    site = stage.site(*([stage.app(module, folder)] if holder == "app" else wheels))
    finding = only(stage.check(site, expect=1), library=LEAF.soname)
    assert finding["commands"] == []
    assert "no repair is safe" in finding["fix"]


def test_the_only_way_to_a_library_is_kept(stage, tmp_path):
    LEAF.write(tmp_path / "opt" / LEAF.soname)
    wheel = stage.app(ext(LEAF, runpath=f"/unused:{tmp_path}/opt"))
    site = stage.site(wheel)
    assert follow(stage, site) == [f"wheelfix --drop-path /unused {site}"]
    assert run_in(site).succeeded() == "2"
    assert printed(stage, wheel) == []


def test_an_absolute_way_is_dropped_where_the_repair_makes_another(stage, tmp_path):
    wheel = stage.app(ext(LEAF, runpath=f"{tmp_path}/site/app/lib"), under("app/lib", LEAF))
    site = stage.site(wheel).rename(tmp_path / "site")
    follow(stage, site)
    assert dynamic(site / EXT).entries == ["$ORIGIN/lib"]
    assert run_in(site).succeeded() == "2"


def test_the_entry_that_leads_to_the_hosts_copy_is_dropped(stage, tmp_path):
    replace(CUBLAS, value=1).write(tmp_path / "toolkit" / CUBLAS.soname)
    app = stage.app(ext(CUBLAS, rpath=f"{tmp_path}/toolkit"), requires=["nvidia-cublas-cu11"])
    site = stage.site(app, stage.cublas())
    assert run_in(site).succeeded() == "1"
    assert only(stage.check(site, expect=0), code="host-copy")["commands"]
    follow(stage, site)
    assert run_in(site).succeeded() == "40"


@pytest.mark.parametrize(
    ("code", "module", "members", "options"),
    [
        ("off-path", ext(LEAF), under("app/lib", LEAF), {}),
        ("other-name", ext(LEAF), {"app/libleaf-0a1b2c3d.so.1": LEAF}, {}),
        ("split-layout", ext(CUBLAS, rpath=TO_CUBLAS), {}, {"requires": ["nvidia-cublas-cu11"]}),
        ("purelib-binaries", ext(runpath="lib"), {}, {"purelib": True}),
        ("executable-stack", ext(flags=["-Wl,-z,execstack"]), {}, {"purelib": True}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wheels_commands_leave_nothing_to_say(stage, code, module, members, options):
    wheel = stage.app(module, members, **options)
    assert stage.wheelfix("check", "--json", wheel).findings(code=code)
    follow(stage, wheel)
    repaired = stage.folder / "wheelhouse" / wheel.name
    stage.check("--strict", repaired, expect=0)
    stage.install(repaired, stage.cublas()).run(IMPORT).succeeded()


def test_a_shadowed_library_is_put_first(stage, tmp_path):
    replace(LEAF, exports=["older"]).write(tmp_path / "old" / LEAF.soname)
    site = stage.site(stage.app(ext(LEAF, runpath="$ORIGIN"), under("app", LEAF)))
    env = {"LD_LIBRARY_PATH": tmp_path / "old"}
    run_in(site, env=env).failed("undefined symbol")
    fix = only(stage.check(site, expect=1, env=env), code="shadowed")["fix"]
    run(["/bin/bash", "-c", fix], env | {"PATH": stage.wheelfix.program.parent}).succeeded()
    assert run_in(site, env=env).succeeded() == "2"


def test_a_stale_alias_is_renewed(stage):
    site = stage.site(stage.app(ext(LEAF)))
    replace(LEAF, soname="libleaf-0a1b2c3d.so.1").write(site / "app/libleaf-0a1b2c3d.so.1")
    stage.wheelfix(site, expect=0)
    shutil.rmtree(site / ".wheelfix")
    (site / "app/libleaf-0a1b2c3d.so.1").unlink()
    replace(LEAF, soname="libleaf-4e5f6a7b.so.1").write(site / "app/libleaf-4e5f6a7b.so.1")
    run_in(site).failed(NOT_FOUND)
    assert stage.check(site, expect=1).findings(code="stale-alias")
    follow(stage, site)
    assert run_in(site).succeeded() == "2"
    assert re.search(r"restore .*libleaf.so.1", stage.wheelfix("undo", site, expect=0).stdout)


@pytest.mark.parametrize("name", ["$(touch X) y", "tab\there", "line\nend's\\"])
def test_any_name_pastes_into_bash(stage, tmp_path, curable, name):
    site = stage.site(curable).rename(tmp_path / name)
    follow(stage, name)
    assert run_in(site).succeeded() == "2"
    assert not (tmp_path / "X").exists()


@pytest.mark.parametrize("part", ["app", EXT])
@pytest.mark.parametrize("undone", ["part", "environment"])
def test_a_part_of_site_packages_is_repaired_and_undone_by_name(stage, part, undone):
    app = stage.app(ext(LEAF), requires=["base"])
    env = plain(stage, app, stage.wheel("base", under("base", LEAF)))
    before = snapshot(env.prefix)
    assert "--force" not in follow(stage, env.purelib / part)[0]
    assert env.run(IMPORT, env={"PYTHONDONTWRITEBYTECODE": "1"}).succeeded() == "2"
    stage.check("--strict", env.prefix, expect=0)
    stage.wheelfix("undo", env.purelib / part if undone == "part" else env.prefix, expect=0)
    assert snapshot(env.prefix) == before


def test_repairs_of_a_package_and_of_its_environment_are_undone_newest_first(stage):
    module = ext(LEAF, runpath="/a:/b", flags=["-Wl,-z,execstack"])
    env = plain(stage, stage.app(module, under("app/lib", LEAF)))
    before = snapshot(env.prefix)
    stage.wheelfix("--clear-execstack", env.purelib / "app", expect=0)
    stage.wheelfix("--drop-path", "/a", env.prefix, expect=0)
    text = stage.wheelfix("undo", "-v", env.prefix, expect=0).stdout
    assert text.count(EXT) == 1, text
    assert snapshot(env.prefix) == before


@pytest.mark.parametrize("clutter", ["egg-info", "wheel"])
def test_what_a_build_leaves_in_the_project_does_not_hide_its_venv(
    stage, tmp_path, curable, clutter
):
    project = write_tree(
        tmp_path / "project",
        {"mine.egg-info/PKG-INFO": "Name: mine\n"}
        if clutter == "egg-info"
        else {"app-1.0-py3-none-any.whl": stage.wheel("app", {"a.py": ""}, tag="py3-none-any")},
    )
    plain(stage, curable).prefix.rename(project / ".venv")
    assert "project/.venv: 1 error" in stage.wheelfix("check", "project", expect=1).stdout


def test_a_project_folder_stands_for_its_venv_too(stage, tmp_path, curable):
    (tmp_path / "project").mkdir()
    plain(stage, curable).prefix.rename(tmp_path / "project/.venv")
    lines = stage.wheelfix("check", "project", expect=1).stdout.splitlines()
    assert lines[-1].startswith("project/.venv: 1 error")
    follow(stage, "project")
    stage.check("--strict", "project", expect=0)

    Module("loose", needs=["libabsent.so.1"]).write(tmp_path / "project/src/loose.so")
    assert only(stage.check("project", expect=1), severity="error")["files"] == ["src/loose.so"]


@pytest.mark.parametrize(
    "option", [["--drop-path", "/nowhere"], ["--exclude", "libnone*"], ["--clear-execstack"]]
)
def test_an_option_that_matches_nothing_says_so(stage, option):
    wheel = stage.app(ext())
    for target in (wheel, stage.site(wheel)):
        text = stage.wheelfix("--strict", *option, target, expect=0).stdout
        assert re.search(f"{option[0]} .*had no effect", text), text


def test_a_requirement_that_cannot_be_understood_is_named(stage):
    wheel = stage.app(ext(), requires=["base >>> 2"])
    for target in (wheel, stage.site(wheel)):
        assert (
            "base >>> 2" in only(stage.check(target, expect=0), code="unreadable-file")["message"]
        )


def test_a_meta_packages_extra_declares_what_it_brings(stage):
    module = ext(Library("libcudart.so.13"), rpath="$ORIGIN/../nvidia/cu13/lib")
    for extra, undeclared in (("cudart", False), ("nvtx", True)):
        wheel = stage.app(module, requires=[f"cuda-toolkit[{extra}]==13.*"])
        found = stage.wheelfix("check", "--json", wheel).findings(code="undeclared-requirement")
        assert bool(found) == undeclared


def test_a_package_for_glibc_is_no_fix_for_a_musl_program(stage):
    program = Program(compiler="musl-gcc", needs=["libz.so.1"]).write(stage.folder / "tool")
    run([program]).failed("libz.so.1")
    assert only(stage.check(program, expect=1), library="libz.so.1")["commands"] == []
