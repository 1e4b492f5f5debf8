"""Repairs of installed packages, and their undo, judged by the real loader, pip and uv."""

import json

import pytest

from fixtures.binaries import Module
from fixtures.environment import INSTALLERS
from fixtures.loader import Outcome
from fixtures.record import installed_record_problems
from fixtures.tree import differences, snapshot
from fixtures.wheels import make_wheel
from tests.e2e.installed import HELPER, IMPORT, assert_round_trip, example_wheel, file_times, unpack


@pytest.mark.parametrize("installer", INSTALLERS)
def test_repair_and_undo_in_a_split_environment(wheelfix, split_env, wheels, installer):
    split_env.install(*wheels, installer=installer)
    assert_round_trip(wheelfix, split_env.prefix, lambda: split_env.run(IMPORT), split_env.prefix)


@pytest.mark.parametrize("installer", INSTALLERS)
def test_record_is_right_and_uninstalling_leaves_nothing(wheelfix, split_env, wheels, installer):
    example, cublas = wheels
    split_env.install(cublas, installer=installer)
    without_example = snapshot(split_env.platlib)
    split_env.install(example, installer=installer)
    record = split_env.find("example-*/RECORD")
    old_rows = set(record.read_bytes().splitlines(keepends=True))

    wheelfix(split_env.prefix, expect=0)
    assert installed_record_problems(split_env.platlib) == []
    new_rows = set(record.read_bytes().splitlines(keepends=True))
    assert [row.split(b",")[0] for row in old_rows - new_rows] == [b"example/_ext.so"]
    assert len(new_rows) == len(old_rows) + 1
    assert {row.endswith(b"\r\n") for row in new_rows} == {installer == "pip"}

    split_env.uninstall("example", installer=installer)
    left = differences(without_example, snapshot(split_env.platlib))
    assert left == [".wheelfix", ".wheelfix/journal"]
    wheelfix("undo", split_env.prefix, expect=0)
    assert snapshot(split_env.platlib) == without_example


@pytest.mark.parametrize("link_mode", ["hardlink", "symlink"])
def test_the_uv_cache_is_unchanged(wheelfix, split_env, wheels, tmp_path, link_mode):
    cache = tmp_path / "cache"
    options = ["--no-index", "--no-deps", "--link-mode", link_mode]
    split_env.uv("install", *options, *wheels, cache=cache).succeeded()
    module = split_env.find("example/_ext.so")
    assert module.is_symlink() if link_mode == "symlink" else module.stat().st_nlink == 2
    cached, times = snapshot(cache), file_times(cache)

    def load() -> Outcome:
        assert (snapshot(cache), file_times(cache)) == (cached, times)
        return split_env.run(IMPORT)

    assert_round_trip(wheelfix, split_env.prefix, load, split_env.prefix)
    load().failed("libcublas.so.11")


@pytest.mark.parametrize("installer", INSTALLERS)
@pytest.mark.parametrize(("version", "value"), [("2.0", 100), ("1.0", 0)])
def test_repair_install_again_repair_undo(wheelfix, broken, tmp_path, installer, version, value):
    wheelfix(broken.prefix, expect=0)
    broken.install(example_wheel(tmp_path, version, value), installer=installer)
    broken.run(IMPORT).failed("libcublas.so.11")
    installed = snapshot(broken.prefix)

    wheelfix(broken.prefix, expect=0)
    assert broken.run(IMPORT).succeeded() == str(42 + value)
    wheelfix("undo", broken.prefix, expect=0)
    journal = broken.platlib.relative_to(broken.prefix) / ".wheelfix/journal"
    assert differences(installed, snapshot(broken.prefix)) == [str(journal.parent), str(journal)]


@pytest.mark.parametrize(
    ("needs", "kinds"), [([], ["execstack"]), ([HELPER], ["execstack", "search-path"])]
)
def test_undo_tells_a_stack_flag_from_a_search_path(wheelfix, tmp_path, needs, kinds):
    module = Module("_ext", needs=needs, flags=["-Wl,-z,execstack"])
    members = {"example/_ext.so": module, "example/lib/libhelper.so.1": HELPER}
    site = unpack(tmp_path / "site", make_wheel(tmp_path, "example", members))
    wheelfix("--clear-execstack", site, expect=0)
    (target,) = json.loads(wheelfix("undo", "--json", site, expect=0).stdout)["targets"]
    assert sorted(c["kind"] for c in target["changes"] if c["file"] == "example/_ext.so") == kinds


def test_undo_leaves_an_upgraded_file_alone_and_says_so(wheelfix, broken, tmp_path):
    wheelfix(broken.prefix, expect=0)
    broken.install(example_wheel(tmp_path, "2.0", 100))
    upgraded = snapshot(broken.platlib)
    assert "example/_ext.so" in wheelfix("undo", broken.prefix, expect=0).text
    assert differences(upgraded, snapshot(broken.platlib)) == [".wheelfix", ".wheelfix/journal"]


def test_undo_leaves_an_upgrade_to_a_repaired_wheel_working(wheelfix, broken, tmp_path):
    wheelfix(broken.prefix, expect=0)
    broken.install(*wheelfix.repair(example_wheel(tmp_path, "2.0")))
    wheelfix("undo", broken.prefix, expect=0)
    assert broken.run(IMPORT).succeeded() == "42"
    assert installed_record_problems(broken.platlib) == []
