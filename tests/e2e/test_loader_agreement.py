"""The model of the loader, and the repairs that rest on it, before real glibc and real musl.

WHEELFIX_SEEDS=1000:3000 runs those seeds of the random graphs in place of the usual ones.
"""

import os
import shutil
from collections import Counter
from pathlib import Path

import pytest

from fixtures.binaries import Library, Program
from fixtures.graphs.cases import CASES
from fixtures.graphs.files import LIBCS, Graph
from fixtures.graphs.generate import random_graph
from fixtures.graphs.witness import Load, observe, predict
from fixtures.loader import run
from fixtures.tree import differences, snapshot, write_tree

CHOSEN_SEEDS = os.environ.get("WHEELFIX_SEEDS")

# Graphs that need aliases in awkward places, or an edit that is safe only once the others are made.
HARD_REPAIRS = {"glibc": [119, 159, 205, 304, 320], "musl": [47, 112]}


def seeds(*usual: int) -> list[int]:
    return list(range(*map(int, CHOSEN_SEEDS.split(":"))) if CHOSEN_SEEDS else usual)


def require_agreement(wheelfix, graph: Graph, base: Path, root: str) -> Load:
    """Returns what the real loader did."""
    folder = graph.folder(base)
    real = observe(graph, base, root)
    arguments = ["check", "--tree", "--json", folder / root, "--with", folder]
    report = wheelfix(*arguments, env=graph.variables(base), cwd=folder)
    in_interpreter = graph.interpreter and root.endswith(".so")
    preloaded = graph.interpreter.needs.replace("@", str(folder)).split() if in_interpreter else []
    model = predict(report.target["resolved"], folder / root, preloaded)

    context = f"{folder / root}: real {real.failure!r}, model {model.failure!r}"
    assert (model.started, model.files) == (real.started, real.files), context
    assert real.answers.items() <= model.answers.items(), context
    assert (model.failure is None) == (real.failure is None), context
    if real.failure:
        assert os.path.basename(model.failure) in real.failure, context
    assert report.code == (0 if real.started else 1), context
    return real


@pytest.mark.parametrize(
    ("rule", "libc"),
    [(rule, libc) for rule, case in CASES.items() for libc in LIBCS if getattr(case, libc)],
)
def test_rule(wheelfix, tmp_path, rule, libc):
    case = CASES[rule]
    graph = case.graph(libc)
    graph.write(tmp_path)
    real = require_agreement(wheelfix, graph, tmp_path, case.root)
    expected, _, failure = getattr(case, libc).partition("!")
    prefix = f"{graph.folder(tmp_path)}/"
    own = [path.removeprefix(prefix) if prefix in path else "SYSTEM" for path in real.files]
    assert own == expected.split()
    assert failure in real.failure if failure else real.failure is None


@pytest.mark.parametrize("libc", LIBCS)
@pytest.mark.parametrize("defined", ["NEW", "OLD", None])
def test_only_glibc_checks_versions_and_it_looks_no_further(wheelfix, tmp_path, libc, defined):
    compiler = "gcc" if libc == "glibc" else "musl-gcc"

    def library(version):
        script = version and f"{version} {{ global: answer; }};"
        # Without any symbol versions, not even those of its imports, it would make glibc abort.
        source = "int puts(const char *); void speak(void) { puts(__FILE__); }"
        return Library(
            "libx.so", exports=["answer"], version_script=script, source=source, compiler=compiler
        )

    path = "$ORIGIN/first:$ORIGIN/second"
    program = Program(needs=[library("NEW")], imports=["answer"], runpath=path, compiler=compiler)
    files = {"first/libx.so": library(defined), "second/libx.so": library("NEW"), "main": program}
    write_tree(tmp_path, files)
    fails = libc == "glibc" and defined == "OLD"
    assert (run([tmp_path / "main"], {}).code != 0) == fails
    report = wheelfix("check", "--tree", "--json", "main", expect=int(fails))
    assert report.target["resolved"][0]["path"] == str(tmp_path / "first/libx.so")


@pytest.mark.parametrize("libc", LIBCS)
def test_random_graphs_resolve_as_the_real_loader_resolves_them(wheelfix, tmp_path, libc):
    seen = Counter()
    for seed in seeds(*range(80)):
        graph, base = random_graph(seed, libc), tmp_path / f"seed-{seed}"
        graph.write(base)
        for root in graph.roots:
            real = require_agreement(wheelfix, graph, base, root)
            seen.update(roots=1, started=real.started, files=len(real.files))
        shutil.rmtree(base)
    if not CHOSEN_SEEDS:  # both outcomes must be common, or agreement means little
        assert 0.3 < seen["started"] / seen["roots"] < 0.8
        assert seen["files"] > 2 * seen["started"]


def require_no_harm(before: Load, after: Load, context: str) -> None:
    assert after.started, context
    assert after.files[: len(before.files)] == before.files, context
    assert before.answers.items() <= after.answers.items(), context


def require_safe_repair(wheelfix, graph: Graph, base: Path) -> Counter:
    folder = graph.folder(base)
    target = base if graph.interpreter else folder
    options = {"env": graph.variables(base), "cwd": folder}
    original = snapshot(base)
    before = {root: observe(graph, base, root) for root in graph.roots}

    report = wheelfix("--force", "--json", target, **options)
    assert report.code != 2, str(report)
    left = {finding["library"] for finding in report.findings(fixed=False)}
    fixed = {finding["library"] for finding in report.findings(fixed=True)} - left
    seen = Counter(changes=len(report.changes()), aliases=len(report.changes(kind="alias")))
    for root in graph.roots:
        after = require_agreement(wheelfix, graph, base, root)
        context = f"{folder / root}: {after.failure}"
        if before[root].started:
            require_no_harm(before[root], after, context)
        assert not any(f" {name}:" in f" {after.failure}" for name in fixed), context
        seen.update(kept=before[root].started, cured=after.started and not before[root].started)

    repaired = snapshot(base)
    assert wheelfix("--force", "--json", target, **options).changes() == [], base
    assert differences(repaired, snapshot(base)) == [], base
    wheelfix("undo", target, expect=0, **options)
    assert differences(original, snapshot(base)) == [], base
    return seen


@pytest.mark.parametrize("libc", LIBCS)
def test_repairs_of_random_graphs_do_no_harm(wheelfix, tmp_path, libc):
    seen = Counter()
    for seed in seeds(*range(20), *HARD_REPAIRS[libc]):
        graph, base = random_graph(seed, libc, sparse=seed % 3 > 0), tmp_path / f"seed-{seed}"
        graph.write(base)
        seen += require_safe_repair(wheelfix, graph, base)
        shutil.rmtree(base)
    assert CHOSEN_SEEDS or min(seen["kept"], seen["cured"], seen["changes"]) >= 10
