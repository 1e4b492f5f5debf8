"""Random versions, specifiers, requirements, markers and file names, judged by `packaging`.

Set WHEELFIX_ROUNDS to try more of them.
"""

import json
import os
import random
import re
import subprocess

import pytest
from packaging.markers import Marker, UndefinedComparison
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename
from packaging.version import InvalidVersion, Version

ROUNDS = int(os.environ.get("WHEELFIX_ROUNDS", "1500"))

PYTHONS = ["3", "3.9", "3.11", "3.11.4", "3.11.*", "3.12.0a1", "3.9 3.11", "three", ""]
LITERALS = {
    "python_version": PYTHONS,
    "python_full_version": PYTHONS,
    "sys_platform": ["linux", "lin", "win32", "linux darwin"],
    "os.name": ["posix", "nt"],
    "platform_system": ["Linux", "linux"],
    "platform_machine": ["x86_64", "aarch64", "64"],
    "implementation_name": ["cpython", "pypy"],
    "platform_python_implementation": ["CPython", "PyPy"],
    "extra": ["gpu", "And_Cuda", "and-cuda", ""],
}


class Maker(random.Random):
    """Draws from few numbers, so that versions are often equal or next to each other."""

    def maybe(self, chance, *texts):
        return self.choice(texts) if self.random() < chance else ""

    def blank(self):
        return self.maybe(0.3, " ", "\t", "  ")

    def number(self):
        return self.maybe(0.05, "01", "10", "9999999999999999999") or self.choice("0012")

    def suffix(self, *words):
        before, after = (self.maybe(0.3, *".-_") for _ in range(2))
        return self.maybe(0.25, before + self.choice(words) + after + self.maybe(0.8, *"012"))

    def release(self, least=1):
        numbers = (self.number() for _ in range(self.randint(least, 3)))
        return self.maybe(0.05, "v", "V", "0!", "1!") + ".".join(numbers)

    def public(self, least=1):
        return (
            self.release(least)
            + self.suffix("a", "alpha", "B", "beta", "c", "RC", "pre", "preview")
            + (self.maybe(0.05, "-1") or self.suffix("post", "rev", "r"))
            + self.suffix("dev")
        )

    def version(self):
        locals_ = ["cu118", "CU118", "cu12", "1", "01", "a.1", "a-b", "a", "9" * 30, "8" * 31]
        return self.public() + self.maybe(0.2, *(f"+{label}" for label in locals_))

    def clause(self):
        relation = self.choice(["==", "!=", "!=", "!=", "<", "<=", ">", ">=", "~="])
        if relation in ("==", "!="):
            operand = self.maybe(0.4, self.release() + ".*") or self.version()
        else:
            operand = self.public(2 if relation == "~=" else 1)
        return self.blank() + relation + self.blank() + operand + self.blank()

    def specifiers(self):
        return ",".join(self.clause() for _ in range(self.randint(0, 3)))

    def marker(self, depth=2):
        if depth and self.random() < 0.5:
            text = self.choice([" and ", " or "]).join(self.marker(depth - 1) for _ in range(2))
            return self.choice([text, f"({self.blank()}{text})"])
        variable = self.choice(list(LITERALS))
        literal = self.choice(LITERALS[variable])
        relations = ["==", "!=", "<", "<=", ">", ">=", " in ", " not  in "]
        if literal in ("3.9", "3.11.4"):
            relations += ["~=", "==="]
        if literal.endswith("*"):
            relations = ["==", "!="]
        quote = self.choice("'\"")
        sides = [variable, quote + literal + quote][:: self.choice([1, 1, -1])]
        return (self.blank() + self.choice(relations) + self.blank()).join(sides)

    def requirement(self):
        wanted = self.specifiers()
        return self.blank().join([
            self.choice(["a", "Nvidia_cublas.-CU12", "b2"]),
            self.maybe(0.4, "[]", "[x]", "[ X_y , z ]"),
            self.choice([wanted, f"({wanted})", "===1.0-x", "@ file:///a;b.whl "]),
            self.maybe(0.6, ";" + self.blank() + self.marker()),
        ])  # fmt: skip

    def file_name(self):
        def dotted(*parts):
            return ".".join(self.choices(parts, k=self.randint(1, 3)))

        parts = [
            self.choice(["a", "A_b.c", "_a", "a_", "caf\u00e9"]),
            self.version().replace("-", "_"),
            self.maybe(0.3, "1", "0a_b", "2+x"),
            dotted("py2", "py3", "CP311", "_x"),
            dotted("none", "abi3", "cp313t"),
            dotted("any", "manylinux_2_17_x86_64", "Linux_i686", "a+b"),
        ]
        return "-".join(filter(None, parts)) + ".whl"

    def damaged(self, text):
        """Half of the time, with one character added, removed or replaced."""
        if self.random() < 0.5:
            return text
        at = self.randrange(len(text) + 1)
        added = self.maybe(0.7, *"01av.-_+!*,;()[]<=~'\" @")
        return text[:at] + added + text[at + self.randint(0, 1) :]


@pytest.fixture
def make():
    return Maker(440)


@pytest.fixture
def ask(build):
    """Puts one question for each case, and pairs the cases with their answers."""

    def ask_all(question, cases):
        lines = "".join(json.dumps([question, *case]) + "\n" for case in cases)
        program = build / "tests/tools/standards"
        done = subprocess.run([program], input=lines, capture_output=True, text=True, check=True)
        return zip(cases, map(json.loads, done.stdout.splitlines()), strict=True)

    return ask_all


def parsed(parse, text):
    try:
        return parse(text)
    except (InvalidVersion, InvalidRequirement, InvalidWheelFilename):
        return None


def versions_of(*specifiers):
    return SpecifierSet(",".join(specifiers), prereleases=True).to_range()


def test_the_same_versions_are_valid(make, ask):
    for (text,), valid in ask("valid", [[make.damaged(make.version())] for _ in range(ROUNDS)]):
        assert valid == (parsed(Version, text) is not None), text


def test_versions_have_the_same_order(make, ask):
    versions = sorted((make.version() for _ in range(ROUNDS)), key=Version)
    pairs = [make.sample(versions[at : at + 4], 2) for at in range(ROUNDS - 1)]
    for (a, b), order in ask("compare", pairs):
        assert order == (Version(a) > Version(b)) - (Version(a) < Version(b)), (a, b)


def test_specifiers_allow_the_same_versions(make, ask):
    sets = [make.maybe(0.05, "===1.0", "===X") or make.specifiers() for _ in range(ROUNDS)]
    cases = [[text, make.maybe(0.1, "x", "1.0") or make.version()] for text in sets * 3]
    for (text, version), allowed in ask("allow", cases):
        assert allowed == SpecifierSet(text).contains(version, prereleases=True), (text, version)


def test_the_same_specifiers_overlap(make, ask):
    cases = [[make.specifiers(), make.specifiers()] for _ in range(ROUNDS)]
    cases += [[">=1.0,<1.2", "!=1.0.*,!=1.1.*"], [">1.post0", "<1.post1"], ["===1.0", "<2"]]
    for pair, overlap in ask("overlap", cases):
        assert overlap != versions_of(*pair).is_empty, pair


def test_a_join_means_both_and_has_no_spare_clause(make, ask):
    for pair, joined in ask(
        "join", [[make.specifiers(), make.specifiers()] for _ in range(ROUNDS)]
    ):
        wanted = versions_of(*pair)
        assert (versions_of(joined) - wanted).is_empty, pair
        assert (wanted - versions_of(joined)).is_empty, pair
        clauses = joined.split(",") if joined else []
        for at in range(len(clauses)):
            assert not (versions_of(*clauses[:at], *clauses[at + 1 :]) - wanted).is_empty, pair


def test_requirements_have_the_same_parts(make, ask):
    cases = [[make.damaged(make.requirement())] for _ in range(ROUNDS)]
    for (text,), parts in ask("requirement", cases):
        judge = parsed(Requirement, text)
        if not judge:
            assert not parts or re.search(r"[<>]=?[^,=]*\.\*", parts[2]), text
            continue
        assert parts, text
        name, extras, specifier, url, marker = parts
        assert name == canonicalize_name(judge.name), text
        assert set(extras) == set(map(canonicalize_name, judge.extras)), text
        assert SpecifierSet(specifier) == judge.specifier, text
        assert (url or None, Marker(marker) if marker else None) == (judge.url, judge.marker), text


def judge_marker(text, extra, short, full, implementation, machine):
    environment = {
        "extra": extra or "",
        "python_version": short,
        "python_full_version": full,
        "implementation_name": implementation,
        "platform_python_implementation": {"cpython": "CPython", "pypy": "PyPy"}[implementation],
        "platform_machine": machine,
    }
    try:
        return Marker(text).evaluate(environment)
    except UndefinedComparison:
        return None


def test_markers_have_the_same_value_or_an_unknown_one(make, ask):
    cases = []
    for _ in range(ROUNDS):
        short = make.choice(["3.9", "3.11", "3.12"])
        cases.append([
            make.marker(),
            make.choice([None, "gpu", "and.cuda"]),
            short,
            f"{short}.{make.choice([0, 4, 11])}",
            make.choice(["cpython", "pypy"]),
            make.choice(["x86_64", "aarch64"]),
        ])  # fmt: skip
    partial = [case[:2] + [make.choice([known, None]) for known in case[2:]] for case in cases]
    for (case, truth), (_, guess) in zip(ask("marker", cases), ask("marker", partial), strict=True):
        assert truth == judge_marker(*case), case
        assert guess in (truth, None), case


def test_file_names_are_kept_and_expand_to_the_same_tags(make, ask):
    for (text,), name in ask("name", [[make.damaged(make.file_name())] for _ in range(ROUNDS)]):
        judge = parsed(parse_wheel_filename, text)
        assert not name or name["text"] == text
        if not judge:
            older = name and ("__" in text.split("-")[0] or not parsed(Version, name["version"]))
            assert not name or name["variant"] or older, text
            continue
        assert name, text
        project, version, build, tags = judge
        assert (name["project"], Version(name["version"])) == (project, version), text
        assert (name["build"] or "").lstrip("0") == "".join(map(str, build)).lstrip("0"), text
        assert sorted(name["tags"]) == sorted(map(str, tags)), text
