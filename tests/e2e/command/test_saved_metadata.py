"""RECORD, WHEEL and METADATA as editors save them give the result of clean ones, or a message that
names the file and the cause."""

import codecs
import shutil
from collections.abc import Callable
from typing import NamedTuple

import pytest

from fixtures.command import Wheelfix
from fixtures.environment import INSTALLERS, make_environment
from fixtures.tree import differences, snapshot
from fixtures.wheels import read_members
from tests.e2e.stage import CUBLAS, IMPORT, LEAF, NOT_FOUND, Stage, ext, only, run_in, under

INFO = "app-1.0.dist-info"
FILES = ("METADATA", "WHEEL", "RECORD")
ENCODING, NOT_UTF8 = "it is UTF-16 or UTF-32, not UTF-8", "it is not UTF-8"


class Form(NamedTuple):
    save: Callable[[str], bytes]
    cause: str | None = None
    """What a message has to say. Without one, the result is that of the clean file."""


FORMS = {
    "crlf": Form(lambda text: text.replace("\n", "\r\n").encode()),
    "cr": Form(lambda text: text.replace("\n", "\r").encode()),
    "mixed-ends": Form(lambda text: text.replace("\n", "\r\n", 1).encode()),
    "no-last-newline": Form(lambda text: text.rstrip().encode()),
    "blank-lines-around": Form(lambda text: f"\n{text}\n \n".encode()),
    "trailing-spaces": Form(lambda text: text.replace("\n", " \n").encode()),
    "mark": Form(lambda text: text.encode("utf-8-sig")),
    "mark-and-crlf": Form(lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")),
    "utf-16": Form(lambda text: text.encode("utf-16"), ENCODING),
    "utf-16-be": Form(lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"), ENCODING),
    "utf-16-without-mark": Form(lambda text: text.encode("utf-16-le"), "it holds zero bytes"),
    "utf-32": Form(lambda text: text.encode("utf-32"), ENCODING),
    "zeros": Form(lambda text: bytes(len(text)), "it holds zero bytes"),
    "empty": Form(lambda text: b"", "is empty"),
    "mark-alone": Form(lambda text: "\n".encode("utf-8-sig"), "is empty"),
    "latin-1": Form(lambda text: text.encode("latin-1")),
}
CASES = {(file, name): form for file in FILES for name, form in FORMS.items()} | {
    # Only in RECORD does wheelfix need a character that is not ASCII.
    ("RECORD", "latin-1"): FORMS["latin-1"]._replace(cause=NOT_UTF8),
    ("RECORD", "semicolons"): Form(lambda text: text.replace(",", ";").encode(), "with commas"),
    ("METADATA", "title"): Form(lambda text: f"My app\n{text}".encode(), "its first line is not"),
}
each_case = pytest.mark.parametrize(("file", "name"), CASES)


def app(stage: Stage, members: dict[str, bytes]):
    """Needs its RECORD, its requirement and a repair. Each of the three files has an accent."""
    wheel_file = "Wheel-Version: 1.0\nGenerator: café\nRoot-Is-Purelib: false\nTag: py3-none-any\n"
    members = {**under("app/café", LEAF), ".dist-info/WHEEL": wheel_file, **members}
    options = {"requires": ["nvidia-cublas-cu11"], "metadata": ["Author: André"]}
    return stage.app(ext(CUBLAS, LEAF), members, **options)


def summary(report) -> tuple:
    """Leaves out the change that says that untidy metadata was written anew."""
    findings = [(f["code"], f["severity"], f["fixed"], f["files"]) for f in report.findings()]
    return report.code, findings, [c for c in report.changes() if c["new"] != "rewritten"]


class Clean:
    """The clean wheel, and what each command makes of it."""

    def __init__(self, stage: Stage) -> None:
        self.wheel, self.cublas = app(stage, {}), stage.cublas()
        self.members = read_members(self.wheel)
        self.of_wheel = [summary(report) for report in on_wheel(stage, self.wheel)]
        self.of_site = [summary(each) for each in on_site(stage, self.site(stage))]

    def site(self, stage: Stage):
        return stage.site(self.wheel, self.cublas)

    def saved(self, file: str, name: str) -> bytes:
        return CASES[file, name].save(self.members[f"{INFO}/{file}"].decode())

    def wheel_with(self, stage: Stage, file: str, name: str):
        return app(stage, {f".dist-info/{file}": self.saved(file, name)})


def on_wheel(stage: Stage, wheel) -> list:
    commands = [["check"], *(["-w", stage.new_folder("out"), *more] for more in ([], ["--bundle"]))]
    return [stage.wheelfix(*command, "--json", wheel) for command in commands]


def on_site(stage: Stage, site) -> list:
    return [stage.wheelfix(*command, "--json", site) for command in (["check"], [])]


@pytest.fixture(scope="module")
def clean(tmp_path_factory) -> Clean:
    folder = tmp_path_factory.mktemp("clean")
    clean = Clean(Stage(folder, Wheelfix(folder)))
    assert [code for code, _, _ in clean.of_wheel + clean.of_site] == [1, 0, 0, 1, 0]
    return clean


@each_case
def test_in_a_wheel(stage, clean, file, name):
    cause, member = CASES[file, name].cause, f"{INFO}/{file}"
    reports = on_wheel(stage, clean.wheel_with(stage, file, name))

    for report, expected in zip(reports, clean.of_wheel, strict=True):
        if cause and file != "RECORD":
            assert report.code == 2
            assert f"{member}: cannot be understood" in report.stderr
            assert cause in report.stderr
            assert list(stage.folder.glob("out*/*")) == []
        elif cause:
            assert cause in only(report, code="stale-record", files=[member])["message"]
            code, findings, changes = summary(report)
            assert (code, [f for f in findings if f[0] != "stale-record"], changes) == expected
        elif name == "latin-1" and "--bundle" in report.command:
            assert NOT_UTF8 in only(report, code="uninstallable", files=[member])["message"]
        else:
            assert summary(report) == expected


@each_case
def test_installed(stage, clean, file, name):
    cause, member, site = CASES[file, name].cause, f"{INFO}/{file}", clean.site(stage)
    (site / member).write_bytes(clean.saved(file, name))
    before = snapshot(site)

    reports = on_site(stage, site)

    if cause:
        for report in reports:
            assert cause in only(report, code="unreadable-file", files=[member])["message"]
            assert report.findings(code="deleted-file") == []
    else:
        assert [summary(report) for report in reports] == clean.of_site
    if reports[-1].code == 2:
        assert file == "RECORD"
        assert differences(before, snapshot(site)) == []
    else:
        assert run_in(site).succeeded() == "42"
    stage.wheelfix("undo", site, expect=0)
    assert differences(before, snapshot(site)) == []


@pytest.mark.parametrize("name", [name for file, name in CASES if file == "RECORD"])
def test_undo_after_the_record_was_saved_again(stage, clean, name):
    site, form = clean.site(stage), CASES["RECORD", name]
    stage.wheelfix(site, expect=0)
    record = site / INFO / "RECORD"
    record.write_bytes(form.save(record.read_text("utf-8")))
    saved = snapshot(site)

    report = stage.wheelfix("undo", site)

    # These leave either no row or the changed row readable.
    if form.cause not in (None, "is empty", NOT_UTF8):
        assert report.code == 2
        assert f"{INFO}/RECORD" in report.stderr
        assert form.cause in report.stderr
        assert differences(saved, snapshot(site)) == []
    else:
        assert report.code == 0
        run_in(site).failed(NOT_FOUND)


@pytest.mark.parametrize("installer", INSTALLERS)
def test_what_the_installers_refuse_is_refused_and_the_rest_is_made_fit(stage, clean, installer):
    """One form of each kind, since an installer takes a second to start."""
    environment = make_environment(stage.new_folder("env"))
    environment.install(clean.cublas)
    install = getattr(environment, installer)
    for file in ("METADATA", "WHEEL"):
        for name in ("utf-16", "empty"):
            wheel = clean.wheel_with(stage, file, name)
            assert install("install", "--no-index", "--no-deps", wheel).code != 0, (file, name)
    for changed in ({"RECORD": "utf-16"}, *(dict.fromkeys(FILES, n) for n in ("mark", "cr"))):
        members = {f".dist-info/{file}": clean.saved(file, changed[file]) for file in changed}
        environment.install(stage.repaired(app(stage, members)), installer=installer)
        assert environment.run(IMPORT).succeeded() == "42"


def test_a_metadata_that_is_gone_is_named_unless_the_files_went_with_it(stage, clean):
    site = clean.site(stage)
    (site / INFO / "METADATA").unlink()
    finding = only(stage.check(site, expect=1), code="unreadable-file")
    assert finding["files"] == [f"{INFO}/METADATA"]
    assert "No such file" in finding["message"]

    shutil.rmtree(site / "app")
    (site / INFO / "RECORD").unlink()
    assert stage.check("--strict", site, expect=0).findings() == []
