"""An environment of links into a store is repaired and undone, and the store stays as it is."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from fixtures.environment import Environment
from fixtures.loader import run
from fixtures.record import installed_record_problems
from fixtures.tree import snapshot
from tests.e2e.installed import IMPORT, assert_round_trip, file_times, unpack
from tests.e2e.stage import NOT_FOUND


@pytest.fixture(params=["plain_env", "split_env"])
def store(request, wheels) -> Environment:
    environment = request.getfixturevalue(request.param)
    unpack(environment.platlib, wheels[0])
    unpack(environment.purelib, wheels[1])
    return environment


def moved(environment: Environment, prefix: Path) -> Environment:
    places = {
        name: path.relative_to(environment.prefix) for name, path in vars(environment).items()
    }
    return replace(environment, **{name: prefix / path for name, path in places.items()})


def farm_of(store: Environment) -> Environment:
    """In the farm of a plain environment, lib64 leads to the store's lib."""
    prefix = store.prefix.with_name("farm")
    run(["cp", "-as", store.prefix, prefix]).succeeded()
    return moved(store, prefix)


def state(store: Environment) -> tuple:
    return snapshot(store.prefix), file_times(store.prefix)


@pytest.mark.parametrize(
    ("store", "named"),
    [
        ("plain_env", "prefix"),
        ("plain_env", "site"),
        ("plain_env", "python"),
        ("split_env", "prefix"),
    ],
    indirect=["store"],
)
def test_a_farm_is_repaired_and_undone_alone(wheelfix, store, named):
    farm = farm_of(store)
    arguments = {
        "prefix": [farm.prefix],
        "site": [farm.platlib],
        "python": ["--python", farm.python],
    }
    before = state(store)

    def load():
        assert state(store) == before
        assert installed_record_problems(farm.platlib) == []
        return farm.run(IMPORT)

    assert_round_trip(wheelfix, farm.prefix, load, *arguments[named])
    assert state(store) == before


def test_undoing_a_farm_leaves_its_repaired_store_repaired(wheelfix, store):
    store.run(IMPORT).failed(NOT_FOUND)
    wheelfix(store.prefix, expect=0)
    farm, before = farm_of(store), state(store)
    assert farm.run(IMPORT).succeeded() == "42"

    wheelfix("undo", farm.prefix, expect=0)

    assert state(store) == before
    assert store.run(IMPORT).succeeded() == "42"
    farm.run(IMPORT).failed(NOT_FOUND)


def test_a_lib_that_leads_out_of_the_prefix_changes_only_by_force(wheelfix, store, tmp_path):
    linked = moved(store, tmp_path / "linked")
    shutil.copytree(store.prefix, linked.prefix, symlinks=True, ignore=lambda *_: ["lib", "lib64"])
    for half in ("lib", "lib64"):
        (linked.prefix / half).symlink_to(store.prefix / half)
    before = state(store)

    wheelfix("check", linked.prefix, expect=1)
    assert wheelfix(linked.prefix).code != 0
    assert state(store) == before

    wheelfix("--force", linked.prefix, expect=0)
    assert store.run(IMPORT).succeeded() == "42"
    repaired = state(store)
    wheelfix("undo", linked.prefix, expect=2)
    assert state(store) == repaired
    wheelfix("undo", "--force", linked.prefix, expect=0)
    assert state(store) == before
