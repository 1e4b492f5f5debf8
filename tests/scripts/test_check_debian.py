"""patcher/catalog/check_debian.py, with a stand-in for apt-file, which needs a network."""

import sys

import pytest

from fixtures.command import ROOT
from fixtures.loader import run

LISTING = """\
liba1: /usr/lib/x86_64-linux-gnu/liba.so.1
libb1t64: /lib/x86_64-linux-gnu/libb.so.1
libblas3: /usr/lib/x86_64-linux-gnu/blas/libblas.so.3
app: /usr/lib/x86_64-linux-gnu/app/libprivate.so.1
"""


@pytest.fixture
def check(tmp_path):
    program = tmp_path / "apt-file"
    program.write_text(f"#!/bin/sh\nprintf %s '{LISTING}'\n")
    program.chmod(0o755)

    def run_check(library, apt, release="mid", path=tmp_path):
        table = tmp_path / "table.tsv"
        table.write_text(f"releases\told mid new\n{library}\tFamily\t{apt}\t-\t-\t-\n")
        command = [sys.executable, "-m", "patcher.catalog.check_debian", "--table", table]
        return run([*command, "--release", release], {"PATH": path}, cwd=ROOT)

    return run_check


@pytest.mark.parametrize(
    ("library", "apt", "fault"),
    [
        ("liba.so.*", "liba1", None),
        ("libb.so.1", "libb1@..old libb1t64@mid..", None),
        ("libblas.so.3", "libblas3@mid", None),
        ("liba.so.2", "liba2@new", None),
        ("liba.so.3", "liba3?", None),
        ("libb.so.1", "libb1@..mid libb1t64@new", "is in libb1t64; the table says libb1"),
        ("liba.so.1", "liba1@old", "is in liba1; the table says no package"),
        ("libprivate.so.1", "app", "is in no package; the table says app"),
    ],
)
def test_a_row_must_name_the_package_of_this_release(check, library, apt, fault):
    outcome = check(library, apt)
    said = [f"wrong: {library} {fault}"] if fault else []
    assert (outcome.code, outcome.stdout.splitlines()[:-1]) == (len(said), said), outcome


def test_what_cannot_be_checked_is_an_error(check, tmp_path):
    for outcome, text in [
        (check("liba.so.1", "liba1", release="sid"), "sid is not among its releases"),
        (check("liba.so.1", "liba1@odl"), "liba1@odl: the table's releases are"),
        (check("liba.so.1", "liba1\tmore"), "table.tsv:2: expected library"),
        (check("liba.so.1", "liba1", path=tmp_path / "empty"), "cannot run apt-file"),
    ]:
        assert outcome.code == 2 and text in outcome.stderr, outcome
