"""patcher/catalog/check_releases.py, with the real pip and a folder for its index."""

import os
import sys

import pytest

from fixtures.binaries import Library
from fixtures.command import ROOT
from fixtures.loader import run
from fixtures.wheels import PY3_TAG, make_wheel


@pytest.fixture
def check(tmp_path):
    index = tmp_path / "index"
    for version, names in {"1.0": ["a.so.1"], "1.5": [], "2.0": ["a.so.2", "b.so.2"]}.items():
        members = {f"kit/lib/lib{name}": Library() for name in names}
        make_wheel(index, "the-kit", members, version=version, tag=PY3_TAG)

    def run_check(rows, *arguments):
        catalog = tmp_path / "libraries.tsv"
        catalog.write_text("".join(row.replace(" ", "\t") + "\n" for row in rows))
        command = [sys.executable, "-m", "patcher.catalog.check_releases", "--catalog", catalog]
        variables = {**os.environ, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": index}
        return run([*command, *arguments], variables, cwd=ROOT)

    return run_check


def test_each_row_is_held_to_both_ends_of_its_range(check, tmp_path):
    rows = [
        "liba.so.* - the-kit kit/lib wheel",
        "liba.so.1 - the-kit kit/lib wheel",
        "liba.so.2 - the-kit kit/lib wheel",
        "liba.so.3 - the-kit kit/lib wheel ==3.*",
        "libb.so.2 - the-kit kit wheel ==2.*",
        "libb.so.2 - the-kit kit/lib unconfirmed >=2",
        "libc.so.1 - other other wheel",
    ]
    outcome = check(rows, "The_Kit", "--keep", tmp_path / "kept")
    assert outcome.code == 1, outcome
    assert outcome.stdout.replace("\t", " ").splitlines() == [
        f"wrong: not in 2.0: {rows[1]}",
        f"wrong: not in 1.0: {rows[2]}",
        f"wrong: no release with a wheel is in its range: {rows[3]}",
        f"wrong: not in 2.0: {rows[4]}",
        "can be confirmed: libb.so.2 - the-kit kit/lib wheel >=2",
        "the-kit: 2 of 6 rows hold",
    ]
    assert sorted(path.name.split("-")[1] for path in (tmp_path / "kept").iterdir()) == [
        "1.0",
        "2.0",
    ]


def test_true_rows_pass(check):
    outcome = check(["liba.so.1 - the-kit kit/lib wheel <1.5"], "the-kit")
    assert outcome.succeeded() == "the-kit: 1 of 1 rows hold"


def test_what_cannot_be_checked_is_an_error(check):
    rows = ["liba.so.1 - absent kit/lib wheel"]
    for name, text in [("absent", "No matching distribution"), ("typo", "no row for typo")]:
        outcome = check(rows, name)
        assert outcome.code == 2 and text in outcome.stderr, outcome
