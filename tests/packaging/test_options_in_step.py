"""Everything that lists the options agrees with the table in patcher/cli/option_table.c."""

import re
from typing import NamedTuple

import pytest

from fixtures.command import ROOT
from fixtures.loader import run
from tests.packaging.terminal import EVERY_MATCH, TAB

COMMANDS = ("repair", "check", "undo")
ROW = r"""\{"([a-z-]+)",\s*(?:'(\w)'|\w+),\s*([A-Z |]+),\s*(?:NULL|"([^"]+)"),\s*"([^"]+)"\s*\}"""


class Option(NamedTuple):
    spellings: tuple[str, ...]
    commands: frozenset[str]
    value: str
    repeatable: bool


def commands_in(text):
    words = text.lower()
    return frozenset(name for name in COMMANDS if name in words or "every" in words)


def read_table():
    source = (ROOT / "patcher/cli/option_table.c").read_text()
    table = source.split(" OPTIONS[] = {")[1].split("\n};")[0]
    rows = re.findall(ROW, table)
    assert len(rows) == table.count('{"') > 0
    return [
        Option((f"-{letter}", f"--{name}")[not letter :], commands_in(scope), value, "(*)" in text)
        for name, letter, scope, value, text in rows
    ]


OPTIONS = read_table()


def spellings_in(text):
    return tuple(re.findall(r"(?<![\w-])--?[A-Za-z][a-z-]*", text))


def test_help(wheelfix):
    heads = re.findall(r"^ +((?:-\w, )?--\S+) (\S*)", wheelfix("--help", expect=0).stdout, re.M)
    listed = [(spellings_in(names), value) for names, value in heads]
    assert listed == [(option.spellings, option.value) for option in OPTIONS]


def test_command_reference():
    page = (ROOT / "docs/commands.md").read_text()
    cells = re.findall(r"^\| (`-.*?) \| ", page, re.MULTILINE)
    listed = sorted(spelling for cell in cells for spelling in spellings_in(cell))
    assert listed == sorted(spelling for option in OPTIONS for spelling in option.spellings)


def test_man_page():
    variables = {"PATH": "/usr/bin:/bin", "MANWIDTH": "1000", "LC_ALL": "C"}
    shown = run(["man", "--warnings", "--local-file", ROOT / "packaging/wheelfix.1"], variables)
    assert shown.stderr == ""
    text = shown.succeeded().split("\nOPTIONS\n")[1].split("\nEXIT STATUS\n")[0]
    listed = set()
    for title, body in re.findall(r"^   (For .*)\n((?: {7}.*\n|\n)*)", text, re.MULTILINE):
        for names, value, star in re.findall(r"^ {7}((?:-\w, )?--\S+)( \S+)??( \*)?$", body, re.M):
            listed.add((spellings_in(names), commands_in(title), bool(value), bool(star)))
    assert listed == {(o.spellings, o.commands, bool(o.value), o.repeatable) for o in OPTIONS}


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_completion_offers_the_options_of_the_command(terminal, command):
    offered = {word.rstrip("=") for word in terminal.words(f"{command} -{EVERY_MATCH}")}
    wanted = [option for option in OPTIONS if (command or "repair") in option.commands]
    assert offered - {command} == {spelling for option in wanted for spelling in option.spellings}


def test_completion_knows_which_options_take_a_value(terminal):
    for option in OPTIONS:
        name = option.spellings[-1]
        probe = "--strict" if name == "--verbose" else "--verbose"
        if name not in ("--help", "--version"):  # zsh offers nothing after these
            completed = terminal.words(f"{min(option.commands)} {name} {probe[:-2]}{TAB}")[-1]
            assert completed == (probe[:-2] if option.value else probe), name


@pytest.mark.parametrize("option", ["--color", "--path-tag"])
def test_completion_offers_the_choices_that_the_program_takes(terminal, wheelfix, option):
    complaint = wheelfix(option, "other", expect=2).stderr
    choices = re.search(r"expected (\w+), (\w+) or (\w+)", complaint).groups()
    assert sorted(terminal.words(f"{option} {EVERY_MATCH}")[1:]) == sorted(choices)
