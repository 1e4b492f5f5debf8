"""--bundle beside auditwheel, on small projects that are built against Debian's libraries.

Each project defines `compute`, which calls into its libraries and returns 42.
"""

import json
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from fixtures.binaries import Library, Module, Program
from fixtures.command import Wheelfix
from fixtures.loader import run
from fixtures.wheels import NATIVE_TAG, PLATFORM, make_wheel, read_members
from tests.packaging.pages import shell
from tests.real.bare_root import copy_into, import_in, make_bare_root

pytestmark = pytest.mark.real
IMPORT = "import app._ext as ext; print(ext.value())"
COMPILERS = {
    "c": "gcc -fPIC -fopenmp -I/usr/include/libxml2 -I/usr/include/postgresql -c",
    "cc": "g++ -fPIC -c",
    "f90": "gfortran -fPIC -c",
    "rs": "rustc --crate-type=staticlib -O",
}


class Project(NamedTuple):
    language: str
    libraries: str
    source: str


def in_c(libraries: str, headers: str, body: str, language: str = "c") -> Project:
    includes = "".join(f"#include <{header}>\n" for header in headers.split())
    linkage = 'extern "C"' * (language == "cc")
    return Project(language, libraries, f"{includes}{linkage} int compute(void) {{ {body} }}")


OPENMP = """int sum = 0;
    _Pragma("omp parallel for reduction(+:sum)") for (int i = 0; i < 42; i++) sum++;
    return sum;"""
PROJECTS = {
    "yaml": in_c("yaml", "yaml.h", "yaml_parser_t p; return 41 + yaml_parser_initialize(&p);"),
    "xml": in_c(
        "xml2",
        "libxml/parser.h",
        'return 42 * !!xmlDocGetRootElement(xmlReadMemory("<a/>", 4, "", 0, 0));',
    ),
    "postgres": in_c("pq", "libpq-fe.h", 'return 42 * !!PQconninfoParse("user=me", 0);'),
    "readline": in_c(
        "readline",
        "stdio.h readline/history.h",
        'add_history("line"); return 41 + history_length;',
    ),
    "png-and-crypto": in_c(
        "png crypto",
        "png.h openssl/evp.h",
        "return EVP_MD_get_size(EVP_sha256()) + 10 * !!png_access_version_number();",
    ),
    "openmp": in_c("gomp", "", OPENMP),
    "gmpxx": in_c(
        "gmpxx gmp stdc++",
        "gmpxx.h sstream",
        "std::ostringstream text; text << mpz_class(6) * 7; return std::stoi(text.str());",
        "cc",
    ),
    "icu": in_c(
        "icuuc stdc++",
        "unicode/unistr.h",
        'try { throw icu::UnicodeString("b").toUpper(); }'
        "catch (icu::UnicodeString &text) { return text[0] - 24; }",
        "cc",
    ),
    "lapack": Project(
        "f90",
        "lapack gfortran",
        """integer(4) function compute() bind(c)
            real(8) :: a(1, 1) = 2, b(1) = 84
            integer :: pivots(1), info
            character(8) :: text
            call dgesv(1, 1, a, 1, pivots, b, 1, info)
            write (text, '(i8)') nint(b(1))
            read (text, *) compute
        end function""",
    ),
    "rust-sqlite": Project(
        "rs",
        "sqlite3 gcc_s",
        """extern "C" { fn sqlite3_complete(sql: *const std::ffi::c_char) -> i32; }
        #[no_mangle] pub extern "C" fn compute() -> i32 {
            let sql = std::ffi::CString::new("select 1;").unwrap();
            let work = std::thread::spawn(move || unsafe { sqlite3_complete(sql.as_ptr()) });
            41 + work.join().unwrap()
        }""",
    ),
}
OPENER = """#include <dlfcn.h>
    #include <stdio.h>
    int open_and_compute(void) {
        void *library = dlopen("site/app/libapp.so", RTLD_NOW);
        return library ? ((int (*)(void))dlsym(library, "compute"))() : -puts(dlerror());
    }"""


@pytest.fixture(scope="module")
def root(module_folder) -> Path:
    return make_bare_root(module_folder / "root")


def copies_in(wheel: Path) -> list[str]:
    return sorted(name for name in read_members(wheel) if name.startswith("app.libs/lib"))


def bundle_as_auditwheel_does(folder: Path, wheel: Path, *options: str) -> Path:
    """Returns wheelfix's output, once the outside judges have passed it."""
    strict = ["--strict", "--ignore=built-in-path"]  # as libpq has, to SASL's plug-ins
    (name,) = Wheelfix(folder)("--bundle", *strict, "--json", *options, wheel, expect=0).outputs
    output = folder / name
    shell(f"auditwheel repair {' '.join(options)} -w audited {wheel}", folder).succeeded()
    (audited,) = (folder / "audited").iterdir()
    assert (output.name, copies_in(output)) == (audited.name, copies_in(audited))
    assert copies_in(output)

    shown = " ".join(
        shell(f"auditwheel show {options[0] if options else ''} {output}", folder)
        .succeeded()
        .split()
    )
    best = Wheelfix(folder)("check", "--strict", "--json", output, expect=0).target["best_tag"]
    assert f'consistent with the following platform tag: "{best}"' in shown
    assert best in output.name
    shell(f"twine check {output}", folder).succeeded()
    print(f"{best}, {len(copies_in(output))} libraries", file=sys.stderr)
    return output


def assert_dpkg_agrees_with_the_bill_of_materials(wheel: Path) -> None:
    document = json.loads(read_members(wheel)["app-1.0.dist-info/sboms/wheelfix.cdx.json"])
    assert sorted(component["bom-ref"] for component in document["components"]) == copies_in(wheel)
    for component in document["components"]:
        query = ["dpkg-query", "-Wf", "${Version}\n${db-fsys:Files}", component["name"]]
        version, *files = run(query).succeeded().split()
        assert component["version"] == version
        assert component["properties"][0]["value"] in {Path(file).name for file in files}


@pytest.mark.parametrize("project", PROJECTS.values(), ids=PROJECTS)
def test_project(tmp_path, root, project):
    compiler = COMPILERS[project.language].split()
    source, compiled = tmp_path / f"project.{project.language}", tmp_path / "project.o"
    source.write_text(project.source + "\n")
    run([*compiler, source, "-o", compiled]).succeeded()
    flags = [str(compiled), *(f"-l{name}" for name in project.libraries.split())]
    module = Module("_ext", imports=["compute"], flags=[*flags, "-Wl,--no-as-needed"])
    wheel = make_wheel(tmp_path, "app", {"app/_ext.so": module})
    import_in(root, wheel, IMPORT).failed("cannot open shared object file")

    output = bundle_as_auditwheel_does(tmp_path, wheel)
    assert import_in(root, output, IMPORT).succeeded() == "42"
    assert_dpkg_agrees_with_the_bill_of_materials(output)


def open_from_c(folder: Path, wheel: Path, compiler: str, *launcher) -> str:
    shutil.rmtree(folder / "site", ignore_errors=True)
    shutil.unpack_archive(wheel, folder / "site", "zip")
    opener = Program(imports=["open_and_compute"], source=OPENER, compiler=compiler)
    return run([*launcher, opener.write(folder / "opener")], cwd=folder).succeeded()


def test_aarch64(tmp_path):
    compiler, system = "aarch64-linux-gnu-gcc", Path("/usr/aarch64-linux-gnu/lib")
    source = in_c("", "", OPENMP).source
    library = Library(source=source, compiler=compiler, flags=["-fopenmp", "-Wl,--no-as-needed"])
    tag = NATIVE_TAG.replace(PLATFORM, "linux_aarch64")
    wheel = make_wheel(tmp_path, "app", {"app/libapp.so": library}, tag=tag)
    for name in ("ld-linux-aarch64.so.1", "libc.so.6"):
        copy_into(tmp_path / "root", system / name, f"/lib/{name}")
    qemu = ["qemu-aarch64", "-L", tmp_path / "root"]
    assert "libgomp.so.1: cannot open" in open_from_c(tmp_path, wheel, compiler, *qemu)
    output = bundle_as_auditwheel_does(tmp_path, wheel, f"--ldpaths={system}")
    assert open_from_c(tmp_path, output, compiler, *qemu) == "42"


def test_musl(tmp_path):
    """Debian has no libraries for musl, so this project brings its own.

    auditwheel does not know musl by Debian's name for it, `libc.so`, and would give a manylinux
    tag. So the files ask for Alpine's name, which musl's loader answers to as well.
    """
    libc = Library(f"libc.musl-{PLATFORM.removeprefix('linux_')}.so.1", flags=["-nostdlib"])
    musl = {"compiler": "musl-gcc", "flags": ["-nostdlib"]}
    helper = Library("libhelper.so.1", needs=[libc], exports=["helper"], value=42, **musl)
    library = Library(needs=[helper, libc], imports=["helper"], exports=["compute"], **musl)
    wheel = make_wheel(tmp_path, "app", {"app/libapp.so": library})
    system = helper.write(tmp_path / "system" / helper.soname).parent
    (system / libc.soname).symlink_to(next(Path("/lib").glob("ld-musl-*.so.1")))
    assert "libhelper.so.1" in open_from_c(tmp_path, wheel, "musl-gcc")
    output = bundle_as_auditwheel_does(tmp_path, wheel, f"--ldpaths={system}")
    assert open_from_c(tmp_path, output, "musl-gcc") == "42"
