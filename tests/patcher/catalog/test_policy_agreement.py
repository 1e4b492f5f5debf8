"""policies.tsv, as policy.c reads it, against the policies of the pinned auditwheel."""

import json
import subprocess
from importlib.resources import files

import pytest
from auditwheel.architecture import Architecture
from auditwheel.libc import Libc
from auditwheel.policy import WheelPolicies

from fixtures.command import BUILD, ROOT

MUSL_TAGS = [
    policy["name"]
    for policy in json.loads((files("auditwheel.policy") / "musllinux-policy.json").read_text())
    if policy["name"] != "linux"
]
MACHINES = sorted({architecture.baseline.value for architecture in Architecture})
LIBCS = {"glibc": "libc.so.6", "musl": "libz.so.1"}
# auditwheel passes over glibc's loader in its code. The two names of musl are what its loader
# answers to itself; Debian's musl-gcc writes the first into DT_NEEDED.
BEYOND_THE_LISTS = {
    "glibc": {"ld-linux*.so.*", "ld-linux-x86-64.so.2", "ld64.so.1", "ld64.so.2"},
    "musl": {"libc.so", "ld-musl-*.so.1", "ld-musl-x86_64.so.1"},
}


def ask(questions):
    text = "".join(f"{question}\n" for question in questions)
    tool = BUILD / "tests/tools/policy_query"
    done = subprocess.run([tool], input=text, capture_output=True, text=True, check=True)
    return [line.split() for line in done.stdout.splitlines()]


def their_policies(libc, machine):
    """Oldest first."""
    architecture = Architecture(machine)
    if libc == "glibc":
        return list(WheelPolicies(libc=Libc.GLIBC, arch=architecture))[:0:-1]
    found = []
    for tag in MUSL_TAGS:
        try:
            found.append(WheelPolicies(libc=Libc.MUSL, arch=architecture, musl_policy=tag).highest)
        except (AssertionError, KeyError):
            continue  # How auditwheel says that the machine lacks this tag.
    return found


@pytest.fixture(scope="module")
def theirs():
    return {(libc, m): their_policies(libc, m) for libc in LIBCS for m in MACHINES}


@pytest.fixture(scope="module")
def names(theirs):
    """Every library and version that either side mentions, so that a surplus shows too."""
    libraries = {"libssl.so.3", *BEYOND_THE_LISTS["glibc"], *BEYOND_THE_LISTS["musl"]}
    versions = {"GLIBC_PRIVATE", "GLIBC_9.9", "GLIBC", "GLIBCX_3.4", "OPENSSL_3.0.0"}
    for policy in (policy for policies in theirs.values() for policy in policies):
        libraries |= policy.whitelist | set(policy.blacklist)
        versions |= {f"{k}_{v}" for k, members in policy.symbol_versions.items() for v in members}
    for line in (ROOT / "patcher/catalog/data/policies.tsv").read_text().splitlines():
        if line.startswith("library\t"):
            libraries |= set(line.split("\t")[4].split())
        elif line.startswith("version\t"):
            family, members = line.split("\t")[3:]
            versions |= {f"{family}_{member}" for member in members.split()}
        elif line.startswith("forbid\t"):
            libraries.add(line.split("\t")[3])
    return sorted(libraries), sorted(versions)


def allows(policy, version):
    family, _, member = version.partition("_")
    return family not in policy.symbol_versions or member in policy.symbol_versions[family]


def yes_or_no(truth):
    return ["yes" if truth else "no"]


def test_each_machine_has_the_same_tags_in_the_same_order(theirs):
    expected = [[policy.name for policy in policies] for policies in theirs.values()]
    assert ask(f"{libc} {machine}" for libc, machine in theirs) == expected
    assert sum(map(len, expected)) > 100


@pytest.mark.parametrize("libc", LIBCS)
def test_every_answer_is_auditwheels(theirs, names, libc):
    libraries, versions = names
    expected = []
    for policy in (policy for machine in MACHINES for policy in theirs[libc, machine]):
        tags = sorted([policy.name, *policy.aliases])
        expected += [(policy.name, f"find {tag}", tags) for tag in tags]
        for name in libraries:
            guaranteed = name in policy.whitelist or name in BEYOND_THE_LISTS[libc]
            forbidden = sorted(policy.blacklist.get(name, []))
            expected.append((policy.name, f"library {name}", yes_or_no(guaranteed)))
            expected.append((policy.name, f"forbidden {name}", forbidden))
        for version in versions:
            question = f"version {LIBCS[libc]} {version}"
            expected.append((policy.name, question, yes_or_no(allows(policy, version))))
    answers = ask(question for _, question, _ in expected)
    pairs = zip(expected, answers, strict=True)
    assert [(case, ours) for case, ours in pairs if sorted(ours) != case[2]] == []
    assert len(answers) > 1000
