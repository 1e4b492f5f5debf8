""".ci/layers.py, on small trees of sources."""

import sys

import pytest

from fixtures.command import ROOT
from fixtures.loader import run
from fixtures.tree import write_tree


def check_layers(folder, files):
    return run([sys.executable, ROOT / ".ci/layers.py", write_tree(folder, files)])


def test_includes_that_lead_down_or_stay_in_their_layer_pass(tmp_path):
    files = {
        "patcher/base/a.c": '#include <sys/stat.h>\n#include "patcher/base/a.h"\n',
        "patcher/catalog/a.c": '#include "patcher/catalog/data/rows.inc"\n',
        "patcher/ldso/a.c": '#include "patcher/world/a.h"\n#include "elfedit/a.h"\n',
        "patcher/run.c": '#include "patcher/run.h"\n#include "patcher/report/a.h"\n',
        "patcher/cli/a.c": '#include "patcher/run.h"\n',
        "wheel/a.c": '#include "wheel/zip/a.h"\n#include "wheel/metadata/a.h"\n',
        "tests/a.c": '#include "anything.h"\n',
    }
    assert check_layers(tmp_path, files).succeeded() == ""


@pytest.mark.parametrize(
    ("file", "header", "cause"),
    [
        ("patcher/base/a.h", '"elfedit/a.h"', "elfedit lies above it"),
        ("patcher/check/a.c", "<patcher/plan/a.h>", "patcher/plan lies above it"),
        ("patcher/check/a.c", '"patcher/base/../plan/a.h"', "patcher/plan lies above it"),
        ("patcher/report/a.c", '"patcher/run.h"', "patcher/run lies above it"),
        ("patcher/run.h", '"patcher/cli/a.h"', "patcher/cli lies above it"),
        ("wheel/zip/a.c", '"wheel/metadata/a.h"', "wheel/metadata lies above it"),
        ("wheel/metadata/a.c", '"wheel/a.h"', "wheel lies above it"),
        ("wheel/metadata/a.c", '"wheel/zip/a.h"', "must not know wheel/zip"),
        ("wheel/a.c", '"elfedit/a.h"', "must not know elfedit"),
        ("patcher/ldso/a.c", '"patcher/catalog/a.h"', "must not know patcher/catalog"),
        ("patcher/ldso/a.c", '"wheel/metadata/a.h"', "must not know wheel/metadata"),
        ("patcher/check/rules/a.c", '"patcher/import/cache.h"', "private to patcher/import"),
        ("patcher/check/a.c", '"../plan/a.h"', "is in no layer"),
        ("patcher/cli/a.c", '"tests/support/a.h"', "is in no layer"),
    ],
)
def test_an_include_against_the_layers_is_named_with_its_line(tmp_path, file, header, cause):
    done = check_layers(tmp_path, {file: f"/* A file. */\n#include {header}\n"})
    done.failed(f"{file}:2: ", cause)


@pytest.mark.parametrize("file", ["patcher/new/a.c", "patcher/a.c", "wheel/new/a.h"])
def test_a_source_outside_the_layers_fails(tmp_path, file):
    check_layers(tmp_path, {file: ""}).failed(f"{file}: in no layer")


def test_a_cycle_inside_a_folder_is_named(tmp_path):
    files = {
        "patcher/check/a.c": '#include "patcher/check/a.h"\n#include "patcher/check/rules/b.h"\n',
        "patcher/check/rules/b.c": '#include "patcher/check/c.h"\n',
        "patcher/check/c.h": '#include "patcher/check/a.h"\n',
    }
    check_layers(tmp_path, files).failed("a cycle", "check/a -> patcher/check/rules/b")


def test_a_root_without_sources_fails(tmp_path):
    check_layers(tmp_path, {"README": ""}).failed("no sources")
