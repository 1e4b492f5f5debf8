"""An import binds for elfedit exactly where it binds for the real loader."""

import itertools
import re
import struct
from dataclasses import replace

import pytest

from fixtures.binaries import Library, Program
from fixtures.loader import run
from fixtures.matrix.toolchains import GLIBC, MUSL, TOOLCHAINS
from tests.elfedit.elf_judges import inspect

AT_LOAD, LAZILY, STATIC_TLS = 1, 2, 4

# What the provider has under a name: versions, where `@` is hidden and `@@` is the default.
DEFINITIONS = {
    "absent": [],
    "plain": [""],
    "first_default": ["@@V1"],
    "first_hidden": ["@V1"],
    "later_default": ["@@V2"],
    "later_hidden": ["@V2"],
    "old_and_new": ["@V1", "@@V3"],
    "two_later": ["@V2", "@@V3"],
}
# The fields of an entry of .dynsym that no assembler would write, and their new values.
INFO, OTHER, SECTION, VALUE = (4, "B"), (5, "B"), (6, "H"), (8, "Q")
ODDITIES = {
    "weak": [(INFO, 0x22)],
    "unique": [(INFO, 0xA1)],
    "local": [(INFO, 0x02)],
    "of_a_file": [(INFO, 0x14)],
    "indirect": [(INFO, 0x1A)],
    "invisible": [(OTHER, 2)],
    "protected": [(OTHER, 3)],
    "zero": [(VALUE, 0)],
    "absolute_zero": [(VALUE, 0), (SECTION, 0xFFF1)],
}
NAMES = [*DEFINITIONS, *ODDITIES]
WANTED_VERSIONS = ("", "V1", "V2", "V3")


def write_provider(path, compiler, hash_style, versioned):
    lines = [f"int {name}(void) {{ return 1; }}" for name in ODDITIES]
    for name, versions in DEFINITIONS.items():
        for index, version in enumerate(versions if versioned else [""] * bool(versions)):
            own = f"{name}_{index}" if version else name
            lines.append(f"int {own}(void) {{ return 1; }}")
            lines += [f'__asm__(".symver {own},{name}{version}");'] * bool(version)
    # The call gives it a version table, even where it defines no version.
    lines.append("int getpid(void); int process(void) { return getpid(); }")
    Library(
        "libprovider.so",
        source="\n".join(lines),
        version_script="V1 {}; V2 {}; V3 {};" if versioned else None,
        compiler=compiler,
        flags=[f"-Wl,--hash-style={hash_style}"],
    ).write(path)

    data = bytearray(path.read_bytes())
    ((_, table, _),) = inspect("section", ".dynsym", path)
    listing = run(["readelf", "--dyn-syms", "-W", path]).succeeded()
    for name, changes in ODDITIES.items():
        (index,) = re.findall(rf"(?m)^ *(\d+):.* {name}$", listing)
        for (offset, form), value in changes:
            struct.pack_into(form, data, int(table) + 24 * int(index) + offset, value)
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("toolchain", [GLIBC, MUSL], ids=lambda each: each.name)
def test_versions_and_odd_entries_bind_as_the_loader_binds_them(toolchain, tmp_path):
    compiler = toolchain.c_compiler
    host = Program(compiler=compiler).write(tmp_path / "host")
    (loader,) = [row[1] for row in inspect("facts", host) if row[0] == "interpreter"]
    listing = [loader] if toolchain == GLIBC else [loader, "--list"]
    variables = {"LD_TRACE_LOADED_OBJECTS": "1", "LD_WARN": "1", "LD_BIND_NOW": "1"}

    for style, versioned, version in itertools.product(
        ("gnu", "sysv"), (True, False), WANTED_VERSIONS
    ):
        provider = write_provider(tmp_path / "libprovider.so", compiler, style, versioned)
        script = f"{version} {{ global: *; }};" if version else None
        stub = Library("libprovider.so", exports=NAMES, version_script=script, compiler=compiler)
        user = Library(
            "libuser.so", needs=[stub], imports=NAMES, exports=["use"], compiler=compiler
        )
        path = replace(user, rpath="$ORIGIN").write(tmp_path / "libuser.so")

        said = run([*listing, path], variables).text
        refused = {*re.findall(r"undefined symbol: (\w+)", said)}
        refused |= {*re.findall(r"(\w+): symbol not found", said)}
        assert "absent" in refused, said
        assert "plain" not in refused, said
        unbound = {name for _, name in inspect("unbound", toolchain.name, path, provider)}
        assert unbound == refused, (style, versioned, version)


def test_a_program_imports_the_variables_that_it_copies(tmp_path):
    source = "extern void *stderr; void *stream(void) { return stderr; }"
    path = Program(source=source, flags=["-fno-pic", "-no-pie"]).write(tmp_path / "program")
    assert re.search(r"_COPY.* stderr", run(["readelf", "-rW", path]).succeeded())
    assert ("unbound", "stderr") in inspect("unbound", "glibc", path)


USER = """
#define FIXED __attribute__((tls_model("initial-exec")))
extern __thread int fixed FIXED, roaming;
extern int variable, called(void);
%s
int use(void) { return fixed + roaming + variable + called() + own++; }
"""


@pytest.mark.parametrize("toolchain", TOOLCHAINS, ids=lambda each: each.name)
@pytest.mark.parametrize(
    ("own", "block"),
    [
        ("static __thread int own FIXED;", STATIC_TLS),
        ("__thread int own FIXED;", STATIC_TLS),
        ("static __thread int own;", 0),
    ],
    ids=["private", "exported", "dynamic"],
)
def test_each_use_of_a_symbol_is_told_apart(toolchain, own, block, tmp_path):
    library = Library("libuser.so", source=USER % own, compiler=toolchain.c_compiler)
    uses = {name: int(use) for name, use in inspect("uses", library.write(tmp_path / "user.so"))}
    wanted = {
        "(own block)": block,
        "fixed": AT_LOAD | STATIC_TLS,
        "roaming": AT_LOAD,
        "variable": AT_LOAD,
        "called": LAZILY,
    }
    assert {name: uses[name] for name in wanted} == wanted
