"""An alias of an earlier repair, after the library behind it has changed."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from fixtures.binaries import Library, Module
from fixtures.record import installed_record_problems
from fixtures.tree import differences, snapshot, write_tree
from fixtures.wheels import read_members
from tests.e2e.installed import unpack
from tests.e2e.stage import IMPORT, NOT_FOUND, ext, readelf, run_in, unfixed

WANTED = Library("libprov.so.1", exports=["first"], version_script="V1 { global: first; };")
NEWER = replace(
    WANTED,
    exports=["first", "second"],
    version_script="V1 { global: first; }; V2 { global: second; } V1;",
)

# Where each release of `prov` has its library. Release N is worth N.
FIRST = "prov/lib/libprov.so.1.1"
UPGRADES = {
    "renamed": "prov/lib/libprov.so.1.2",
    "exact-name": "prov/lib/libprov.so.1",
    "moved": "prov/native/libprov.so.1.1",
    "moved-and-renamed": "prov/native/libprov.so.1.2",
    "moved-with-exact-name": "prov/native/libprov.so.1",
}


def prov(stage, place: str | None, release: int = 1, library: Library = WANTED) -> Path:
    members = {place: replace(library, value=release)} if place else {"prov/__init__.py": ""}
    return stage.wheel("prov", members, version=str(release))


def app(stage) -> Path:
    return stage.app(ext(WANTED), requires=["prov"])


def upgrade(site: Path, wheel: Path) -> None:
    """What an installer does, without the time that it takes to start."""
    for record in site.glob(f"{wheel.name.partition('-')[0]}-*.dist-info/RECORD"):
        for row in record.read_text().splitlines():
            (site / row.partition(",")[0]).unlink()
        shutil.rmtree(record.parent)
    unpack(site, wheel)


def repair(stage, site: Path, env=None) -> None:
    """Also checks that nothing is left to report or to do."""
    stage.wheelfix(site, expect=0, env=env)
    assert installed_record_problems(site) == []
    repaired = snapshot(site)
    again = stage.wheelfix("--json", site, expect=0, env=env)
    assert (again.changes(), again.findings(code="stale-alias")) == ([], [])
    assert differences(repaired, snapshot(site)) == []


def files_of(site: Path) -> dict:
    return {name: entry for name, entry in snapshot(site).items() if entry.content}


def assert_undo_is_exact(stage, site: Path, *wheels: Path) -> None:
    stage.wheelfix("undo", site, expect=0)
    assert differences(files_of(stage.site(*wheels)), files_of(site)) == []
    assert list(site.rglob(".wheelfix*")) == []


@pytest.mark.parametrize("place", UPGRADES.values(), ids=UPGRADES)
def test_a_repair_follows_an_upgrade(stage, place):
    site = stage.site(app(stage), prov(stage, FIRST))
    run_in(site).failed(NOT_FOUND)
    repair(stage, site)
    upgrade(site, prov(stage, place, 2))

    stage.check(site, expect=run_in(site).code != 0)
    repair(stage, site)

    assert run_in(site).succeeded() == "2"
    assert_undo_is_exact(stage, site, app(stage), prov(stage, place, 2))


def test_real_pip_upgrades_and_uninstalls_around_the_repairs(stage, plain_env):
    plain_env.install(app(stage), prov(stage, FIRST))
    repair(stage, plain_env.purelib)
    plain_env.install(prov(stage, UPGRADES["renamed"], 2), installer="pip")
    plain_env.run(IMPORT).failed("libprov.so.1.1")
    assert unfixed(stage.check(plain_env.prefix, expect=1)) == {("stale-alias", WANTED.soname)}

    repair(stage, plain_env.purelib)

    assert plain_env.run(IMPORT).succeeded() == "2"
    plain_env.uninstall("app", installer="pip")
    assert not (plain_env.purelib / "app").exists()


@pytest.mark.parametrize("order", [1, -1], ids=["forwards", "backwards"])
def test_several_upgrades_in_a_row(stage, order):
    site = stage.site(app(stage))
    for release, place in enumerate([FIRST, *list(UPGRADES.values())[::order], FIRST], 1):
        upgrade(site, prov(stage, place, release))
        repair(stage, site)
        assert run_in(site).succeeded() == str(release)
        copy = shutil.copytree(site, stage.new_folder("copy"))
        assert_undo_is_exact(stage, copy, app(stage), prov(stage, place, release))


@pytest.mark.parametrize("place", UPGRADES.values(), ids=UPGRADES)
def test_a_repaired_wheel_is_repaired_again_for_a_newer_provider(stage, place):
    first = stage.repaired(app(stage), "--with", prov(stage, FIRST))
    newer = prov(stage, place, 2)
    stage.check(first, "--with", newer, expect=stage.load(first, newer).code != 0)
    second = stage.repaired(first, "--with", newer)
    assert stage.load(second, newer).succeeded() == "2"
    assert len([name for name in read_members(second) if name.endswith(WANTED.soname)]) <= 1


@pytest.mark.parametrize("place", UPGRADES.values(), ids=UPGRADES)
def test_an_alias_that_came_in_a_wheel_is_renewed_in_place(stage, place):
    wheels = stage.repaired(app(stage), "--with", prov(stage, FIRST)), prov(stage, place, 2)
    site = stage.site(*wheels)
    repair(stage, site)
    assert run_in(site).succeeded() == "2"
    assert_undo_is_exact(stage, site, *wheels)


def test_an_alias_gains_the_version_that_a_new_user_asks_for(stage):
    """The second module has the entry that the repair gave the first, and so finds its alias."""
    site = stage.site(app(stage), prov(stage, FIRST))
    repair(stage, site)
    (alias,) = site.rglob(WANTED.soname)
    entry = f"$ORIGIN/../{alias.parent.relative_to(site)}"
    user = Module("_ext", needs=[NEWER], imports=["second"], runpath=entry)
    wheels = (
        prov(stage, FIRST, 2, NEWER),
        stage.wheel("user", {"user/_ext.so": user}, requires=["app", "prov"]),
    )
    for wheel in wheels:
        upgrade(site, wheel)
    code = IMPORT.replace("app", "user")
    run_in(site, code).failed("V2")
    assert unfixed(stage.check(site, expect=1), "error") == {("stale-alias", WANTED.soname)}

    repair(stage, site)

    assert (run_in(site).succeeded(), run_in(site, code).succeeded()) == ("2", "2")
    assert_undo_is_exact(stage, site, app(stage), *wheels)


def test_an_alias_that_hides_the_hosts_library_is_removed(stage, tmp_path):
    """The host's copy is on a path that the loader searches after the alias."""
    host = write_tree(tmp_path / "host", {WANTED.soname: replace(WANTED, value=9)})
    wheel = stage.app(ext(WANTED, rpath="$ORIGIN"), requires=["prov"])
    site, env = stage.site(wheel, prov(stage, FIRST)), {"LD_LIBRARY_PATH": host}
    repair(stage, site)
    upgrade(site, prov(stage, None, 2))
    run_in(site, env=env).failed("libprov.so.1.1")
    assert ("stale-alias", WANTED.soname) in unfixed(stage.check(site, expect=1, env=env))

    repair(stage, site, env)

    assert run_in(site, env=env).succeeded() == "9"
    assert_undo_is_exact(stage, site, wheel, prov(stage, None, 2))


def test_an_alias_that_nothing_can_replace_stays_and_is_an_error(stage):
    site = stage.site(app(stage), prov(stage, FIRST))
    repair(stage, site)
    upgrade(site, prov(stage, None, 2))
    run_in(site).failed(NOT_FOUND)
    assert stage.wheelfix("--json", site, expect=1).changes() == []
    upgrade(site, prov(stage, FIRST))
    assert run_in(site).succeeded() == "1"


def test_an_alias_to_a_library_that_only_the_catalog_knows_has_every_users_version(stage):
    """glibc 2.17 refuses an alias without them, and later releases print a warning."""
    script = "libnvrtc.so.12 { global: first; }; NEXT { global: second; };"
    nvrtc = Library("libnvrtc.so.12", exports=["first", "second"], version_script=script, value=5)
    needs = [replace(nvrtc, soname="libnvrtc.so")]
    modules = {
        f"app/{name}.so": Module(name, needs=needs, imports=[name]) for name in nvrtc.exports
    }
    wheel = stage.wheel("app", modules, requires=["nvidia-cuda-nvrtc-cu12"])
    provider = stage.nvidia("cuda-nvrtc-cu12", "cuda_nvrtc", nvrtc)
    code = "from app import first, second; print(first.value() + second.value())"
    stage.load(wheel, provider, code=code).failed(NOT_FOUND)

    report = stage.repair(wheel)

    done = stage.load(*report.outputs, provider, code=code)
    assert (done.succeeded(), done.stderr) == ("10", "")
    (alias,) = report.changes(kind="alias")
    versions = readelf("--version-info", report.outputs[0], alias["file"])
    assert "Name: libnvrtc.so.12" in versions
    assert "Name: NEXT" in versions
