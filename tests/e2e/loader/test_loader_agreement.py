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


def may_bind_late(graph: Graph, root: str) -> bool:
    """Such a program starts although a function is missing. If a hidden copy of the library has
    the function, that is still an error, and a repair leads the program to that copy."""
    return graph.libc == "glibc" and root.endswith("program") and graph.has_symbols()


def require_agreement(wheelfix, graph: Graph, base: Path, root: str) -> Load:
    """Returns what the real loader did. `check` exits with 1 if the root does not start, and else
    with 0, apart from two errors that it can show in a root that starts:

    - a dlopen fails although the library is installed: it is opened later, so optional and broken;
    - a program that binds late lacks a function which a hidden copy has."""
    folder = graph.folder(base)
    real = observe(graph, base, root)
    arguments = ["check", "--tree", "--json", folder / root, "--with", folder]
    report = wheelfix(*arguments, env=graph.variables(base), cwd=folder)
    in_interpreter = graph.interpreter and root.endswith(".so")
    preloaded = graph.interpreter.needs.replace("@", str(folder)).split() if in_interpreter else []
    model = predict(report.target["resolved"], folder / root, preloaded)

    context = f"{folder / root}: real {real.failure!r}, model {model.failure!r}"
    if real.unbound:
        codes = {finding["code"] for finding in report.findings(severity="error")}
        assert model.started and report.code == 1, context
        assert codes & {"undefined-symbol", "shadowed"}, context
        return real
    assert (model.started, model.files) == (real.started, real.files), context
    assert model.filtered == real.filtered, context
    assert real.answers.items() <= model.answers.items(), context
    assert (model.failure is None) == (real.failure is None), context
    if real.failure:
        assert os.path.basename(model.failure) in real.failure, context
    errors = report.findings(severity="error")
    assert report.code == bool(errors), context
    if real.started and real.failure:
        unresolved = {row["name"] for row in report.target["resolved"] if row["path"] is None}
        assert {finding["library"] for finding in errors} <= unresolved, context
        weights = {(finding["reach"], finding["cause"]) for finding in errors}
        assert weights <= {("optional", "broken")}, context
        assert len(errors) == len(report.findings(reach="optional", cause="broken")), context
    elif real.started and may_bind_late(graph, root) and report.code:
        assert {finding["code"] for finding in report.findings(severity="error")} == {"shadowed"}
    else:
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
        graph, base = random_graph(seed, libc, filters=seed % 3 == 0), tmp_path / f"seed-{seed}"
        graph.write(base)
        for root in graph.roots:
            real = require_agreement(wheelfix, graph, base, root)
            seen.update(roots=1, started=real.started, files=len(real.files))
            seen.update(filtered=len(real.filtered))
        shutil.rmtree(base)
    if not CHOSEN_SEEDS:  # both outcomes must be common, or agreement means little
        assert 0.3 < seen["started"] / seen["roots"] < 0.8
        assert seen["files"] > 2 * seen["started"]
        assert seen["filtered"] >= 10


@pytest.mark.parametrize("libc", LIBCS)
def test_random_graphs_bind_as_the_real_loader_binds_them(wheelfix, tmp_path, libc):
    seen = Counter()
    for seed in seeds(*range(30)):
        graph = random_graph(seed, libc, filters=seed % 5 == 0, symbols=True)
        base = tmp_path / f"seed-{seed}"
        graph.write(base)
        for root in graph.roots:
            real = require_agreement(wheelfix, graph, base, root)
            seen.update(bound=real.started, unbound=bool(real.unbound))
        shutil.rmtree(base)
    assert CHOSEN_SEEDS or min(seen["bound"], seen["unbound"]) >= 20


def require_no_harm(before: Load, after: Load, context: str) -> None:
    assert after.started, context
    assert after.files[: len(before.files)] == before.files, context
    assert before.filtered <= after.filtered, context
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
        if may_bind_late(graph, root) and report.findings(code="shadowed", fixed=True):
            assert after.started or not before[root].started, context
        elif before[root].started:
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
        filters = seed % 2 > 0 and seed not in HARD_REPAIRS[libc]
        symbols = seed % 4 == 2 and seed not in HARD_REPAIRS[libc]
        graph = random_graph(seed, libc, sparse=seed % 3 > 0, filters=filters, symbols=symbols)
        base = tmp_path / f"seed-{seed}"
        graph.write(base)
        seen += require_safe_repair(wheelfix, graph, base)
        shutil.rmtree(base)
    assert CHOSEN_SEEDS or min(seen["kept"], seen["cured"], seen["changes"]) >= 10
