"""Colour and the progress bar."""

import json
import re

import pytest

from tests.e2e.terminal import on_terminal

COLOUR = re.compile(r"\x1b\[[0-9;]*m")


@pytest.mark.parametrize(
    ("options", "variables", "coloured"),
    [
        ([], {}, True),
        ([], {"NO_COLOR": "1"}, False),
        ([], {"NO_COLOR": ""}, True),
        ([], {"TERM": "dumb"}, False),
        (["--color", "never"], {}, False),
        (["--color", "always"], {"NO_COLOR": "1"}, True),
    ],
)
def test_colour_on_a_terminal(wheelfix, hopeless, options, variables, coloured):
    text, _ = on_terminal(wheelfix, "check", *options, hopeless, streams=["stdout"], **variables)
    assert bool(COLOUR.search(text)) == coloured
    assert COLOUR.sub("", text) == wheelfix("check", hopeless, expect=1).stdout


def test_a_pipe_gets_colour_only_on_request_and_json_never(wheelfix, hopeless):
    assert "\x1b" not in wheelfix("check", hopeless).text
    assert COLOUR.search(wheelfix("check", "--color=always", hopeless).stdout)
    text, _ = on_terminal(
        wheelfix, "check", "--json", "--color=always", hopeless, streams=["stdout"]
    )
    assert json.loads(text)["schema"] == 1


@pytest.mark.parametrize("columns", [40, 80])
def test_the_progress_bar_stays_on_one_line_of_standard_error_and_is_wiped(
    wheelfix, curable, columns
):
    bar, report = on_terminal(wheelfix, "--json", curable, streams=["stderr"], columns=columns)
    assert json.loads(report)["targets"][0]["status"] == "repaired"
    assert "100%" in bar and "\n" not in bar and bar.endswith("\r\x1b[K")
    assert max(len(line) for line in bar.replace("\x1b[K", "").split("\r")) < columns


def test_the_bar_is_gone_before_the_report_and_a_failure_appear(wheelfix, curable, damaged):
    text, _ = on_terminal(wheelfix, curable, damaged, NO_COLOR="1")
    assert text.rpartition("\r\x1b[K")[2] == wheelfix(curable, damaged, expect=2).text


def test_no_bar_when_quiet_or_dumb_or_piped(wheelfix, curable):
    assert on_terminal(wheelfix, "-q", curable, streams=["stderr"])[0] == ""
    assert on_terminal(wheelfix, curable, streams=["stderr"], TERM="dumb")[0] == ""
    assert on_terminal(wheelfix, curable, streams=["stdout"])[1] == ""
