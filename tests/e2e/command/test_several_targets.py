"""Runs with several targets: of different kinds, overlapping, and in any order.

WHEELFIX_SEEDS=1000:1200 runs those seeds of the random mixes in place of the usual ones.
"""

import os
import random
import shutil
from collections import Counter
from pathlib import Path

import pytest

from fixtures.binaries import Library
from fixtures.environment import make_environment
from fixtures.record import installed_record_problems
from fixtures.tree import differences, snapshot, write_tree
from fixtures.wheels import PY3_TAG, make_wheel
from tests.e2e.installed import unpack
from tests.e2e.stage import EXT, IMPORT, LEAF, NOT_FOUND, calling, ext, only, run_in, under

MIDDLE = Library("libmiddle.so.1", exports=["middle"], **calling(LEAF))


@pytest.mark.parametrize("role", ["--with", "before", "after"])
@pytest.mark.parametrize("command", ["check", "repair"])
def test_a_wheel_that_lacks_a_library_beside_an_environment(stage, plain_env, command, role):
    lost = "libgfortran-12345678.so.5"
    middle = Library(MIDDLE.soname, exports=["middle"], needs=[lost])
    wheel = stage.wheel("dep", under("dep", middle))
    unpack(plain_env.purelib, stage.app(ext(middle, runpath="$ORIGIN/../dep"), requires=["dep"]))
    site, before = plain_env.purelib, snapshot(plain_env.prefix)
    words = {"--with": [site, "--with", wheel], "before": [wheel, site], "after": [site, wheel]}

    report = stage.wheelfix(command, "--json", *words[role])

    (installed,) = (target for target in report.json["targets"] if target["type"] == "site")
    assert [finding["library"] for finding in installed["findings"]] == [lost]
    assert (report.code, snapshot(plain_env.prefix)) == (1, before)


@pytest.mark.parametrize("order", [1, -1], ids=["first", "last"])
@pytest.mark.parametrize("other", ["above", "package", "module", "lib"])
def test_overlapping_targets(stage, curable, tmp_path, other, order):
    environment = make_environment(tmp_path / "project/env")
    site = unpack(environment.purelib, curable)
    places = {
        "above": tmp_path / "project",
        "package": site / "app",
        "module": site / EXT,
        "lib": environment.prefix / "lib",
    }
    words = [places[other], environment.prefix][::order]
    before = snapshot(environment.prefix)
    environment.run(IMPORT).failed(NOT_FOUND)
    for target in stage.check(*words, expect=1).json["targets"]:
        assert "error" in [finding["severity"] for finding in target["findings"]], target

    stage.wheelfix("--force", *words, expect=0)

    assert environment.run(IMPORT).succeeded() == "2"
    assert installed_record_problems(site) == []
    stage.wheelfix("undo", environment.prefix, expect=0)
    assert snapshot(environment.prefix) == before


def test_a_module_that_fails_in_the_file_of_another_target_is_not_clean(stage):
    other = stage.site(stage.wheel("middle", under("middle", MIDDLE) | under("middle/lib", LEAF)))
    site = stage.site(stage.app(ext(MIDDLE, runpath=f"$ORIGIN/../../{other.name}/middle")))
    run_in(site).failed(LEAF.soname)
    for target in stage.check(site, other, expect=1).json["targets"]:
        assert [finding["code"] for finding in target["findings"]].count("off-path") == 1
    stage.wheelfix(site, other, expect=0)
    assert run_in(site).succeeded() == "2"


def make_scene(folder: Path, rng: random.Random) -> tuple[set[str], set[str]]:
    """Spreads an app and the libraries that it needs over an environment, a --target folder, a
    plain folder and wheels. Returns what can be named, and those of the names that hold the app.
    It never loads, since libmiddle has no path to libleaf."""
    environment = make_environment(folder / "env", split=rng.random() < 0.3)
    site = str(environment.platlib.relative_to(folder))
    write_tree(folder, {"layer/other-1.dist-info/RECORD": "", "loose/README": ""})
    pure = make_wheel(folder / "dist", "pure", {"pure.py": ""}, tag="py3-none-any", purelib=True)
    names, broken = {"env", site, "layer", "loose", "dist", f"dist/{pure.name}"}, set()

    leaf_name = rng.choice([LEAF.soname, f"{LEAF.soname}.2"])
    contents = {
        "app": {EXT: ext(MIDDLE, runpath=rng.choice([None, "$ORIGIN/../middle"]))},
        "middle": under("middle", MIDDLE),
        "leaf": {f"leaf/{leaf_name}": LEAF},
        "stranger": under("stranger", rng.choice([LEAF, MIDDLE])),
    }
    for name, members in contents.items():
        requires = [other for other in ("middle", "leaf") if other != name and rng.random() < 0.7]
        options = {} if name == "app" else {"tag": PY3_TAG, "purelib": rng.random() < 0.5}
        for place in rng.sample([site, "layer", "loose", "dist"], rng.choice([1, 1, 2])):
            home = folder / ("dist" if place == "dist" else "spare")
            wheel = make_wheel(home, name, members, requires=requires, **options)
            if place == "dist":
                holders = {f"dist/{wheel.name}"}
            elif place == "loose":
                holders = {write_tree(folder / place, members).name}
            else:
                unpack(folder / place, wheel)
                holders = {place, f"{place}/{name}", *(f"{place}/{file}" for file in members)}
            names |= holders
            broken |= holders if name == "app" else set()
    return names, broken | ({"env"} if site in broken else set())


def by_target(report, folder: Path) -> dict:
    """One target can be named in several ways, and is printed as it was named first."""
    return {
        (folder / target["path"]).resolve(): (
            target["status"],
            target["changes"],
            [(f["code"], f["severity"], f["library"], f["files"]) for f in target["findings"]],
        )
        for target in report.json["targets"]
    }


def test_random_mixes_of_targets_give_one_result_in_every_order(wheelfix, tmp_path):
    chosen, seen = os.environ.get("WHEELFIX_SEEDS"), Counter()
    for seed in range(*map(int, (chosen or "0:12").split(":"))):
        rng, folder = random.Random(seed), tmp_path / f"seed-{seed}"
        names, broken = make_scene(folder, rng)
        picked = rng.sample(sorted(names), rng.randint(3, 6))
        cut = rng.randint(2, len(picked))
        groups = [[name] for name in picked[:cut]] + [["--with", name] for name in picked[cut:]]
        groups += [["--python", "env/bin/python"]] * (rng.random() < 0.4)
        before = snapshot(folder)

        for command in (["check"], ["repair", "--dry-run", "--force"]):
            results = []
            for order in (groups, groups[::-1], rng.sample(groups, len(groups))):
                words = [*command, "--json", *(word for group in order for word in group)]
                report = wheelfix(*words, cwd=folder)
                assert report.code != 2 or command != ["check"], f"seed {seed}: {report}"
                results.append((report.code, by_target(report, folder)))
                assert results[-1] == results[0], f"seed {seed}: {words}"
            seen["changes"] += len(report.changes())
            for name in set(picked[:cut]) & broken if command == ["check"] else []:
                # A wheel's report leaves out the faults of the other targets.
                within = folder if name.endswith(".whl") else (folder / name).resolve()
                rows = [row for path, row in results[0][1].items() if path.is_relative_to(within)]
                severities = {finding[1] for row in rows for finding in row[2]}
                assert severities & {"error", "warning"}, f"seed {seed}: {name} in {words}"
                seen["broken"] += 1
        assert differences(before, snapshot(folder)) == []
        shutil.rmtree(folder)
    assert chosen or min(seen["changes"], seen["broken"]) >= 5


def test_the_order_does_not_decide_between_two_providers(stage):
    user = stage.site(stage.app(ext(LEAF), requires=["leaf"]))
    sites = [stage.site(stage.wheel("leaf", under(name, LEAF))) for name in ("one", "two")]
    first, second = (
        stage.wheelfix("--json", "--dry-run", user, *sites[::order]) for order in (1, -1)
    )
    assert by_target(first, stage.folder) == by_target(second, stage.folder)
    assert only(first)["library"] == LEAF.soname


def test_each_broken_environment_has_its_name_above_its_findings(stage):
    wheel = stage.app(ext(needs=["libabsent.so.1"]))
    sites = [stage.site(wheel) for _ in range(2)]
    lines = stage.wheelfix("check", *sites, expect=1).stdout.splitlines()
    above = [lines[n - 1] for n, line in enumerate(lines) if line.startswith("error")]
    assert above == [f"{site}:" for site in sites]
