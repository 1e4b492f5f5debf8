"""The completions, in real bash and zsh. test_options_in_step.py checks their lists of options."""

import pytest

from tests.packaging.terminal import EVERY_MATCH, TAB


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (f"chec{TAB}", ["check"]),
        (f"un{TAB}", ["undo"]),
        (f"tor{TAB}", ["torch 1.whl"]),
        (f"check tor{TAB}", ["check", "torch 1.whl"]),
        (f"check un{TAB}", ["check", "un"]),
        (f"check --str{TAB}tor{TAB}", ["check", "--strict", "torch 1.whl"]),
        (f"--path-tag ru{TAB}", ["--path-tag", "runpath"]),
        (f"--path-tag=ru{TAB}", ["--path-tag=runpath"]),
        (f"--color=n{TAB}", ["--color=never"]),
        (f"--with tor{TAB}", ["--with", "torch 1.whl"]),
        (f"--with=tor{TAB}", ["--with=torch 1.whl"]),
        (f"--with a --with rel{TAB}", ["--with", "a", "--with", "release.whl"]),
        (f"-w out{TAB}x", ["-w", "output/x"]),
        (f"--python snak{TAB}", ["--python", "snake3"]),
        (f"--python tools/s{TAB}", ["--python", "tools/snake3"]),
        (f"--exclude tor{TAB}", ["--exclude", "tor"]),
        (f"--alias a=tor{TAB}", ["--alias", "a=tor"]),
    ],
)
def test_tab(terminal, keys, words):
    assert terminal.words(keys) == words


def test_the_first_word_may_be_a_command_or_a_target(terminal):
    assert sorted(terminal.words(f"re{EVERY_MATCH}")) == ["release.whl", "repair"]
