"""Projects whose libraries need more than they link, built from source and run in a bare root.

Each test follows the finding: it adds the files that it names, and makes the setting.
"""

import json
import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from fixtures.binaries import Library, Module
from fixtures.command import BUILD
from fixtures.loader import run
from fixtures.wheels import make_wheel, read_members
from tests.e2e.stage import only
from tests.packaging.pages import blocks, shell
from tests.real import servers
from tests.real.bare_root import LIBRARIES, add_desktop_libraries, import_in, make_bare_root
from tests.real.downloads import built_wheel, download

pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def root(module_folder) -> Path:
    root = make_bare_root(module_folder / "root")
    add_desktop_libraries(root)
    (root / "tmp").mkdir()
    return root


def bundle_plainly(wheelfix, wheel: Path, library: str, path: str, setting: str, *options) -> Path:
    report = wheelfix("--bundle", "--json", "-w", "plain", *options, wheel, expect=0)
    finding = only(report, code="built-in-path", library=library, severity="warning")
    assert path in finding["message"] and setting in finding["fix"]
    return wheelfix.cwd / report.outputs[0]


def setting(**variables: str) -> str:
    return f"import os; os.environ.update({variables})\n"


def test_pycurl_makes_an_https_request(wheelfix, root, tmp_path):
    wheel = built_wheel("pycurl", "7.49.1")
    plain = bundle_plainly(wheelfix, wheel, "libcurl.so.4", "/etc/ssl/certs", "CURLOPT_CAINFO")
    with servers.serving(servers.https(tmp_path)) as port:
        (output,) = wheelfix.repair("--bundle", "--add-file=authority.pem=pycurl.certs/", wheel)
        start = f"import pycurl; c = pycurl.Curl(); c.setopt(c.URL, 'https://127.0.0.1:{port}/')\n"
        import_in(root, plain, f"{start}c.perform()").failed("/etc/ssl/certs")
        start += "c.setopt(c.CAINFO, '/site/pycurl.certs/authority.pem')\n"
        assert import_in(root, output, f"{start}print(c.perform_rs())").succeeded() == "hello"


def test_python_ldap_binds_with_sasl_as_the_manual_says(wheelfix, root, tmp_path):
    wheel = built_wheel("python-ldap", "3.4.8")
    plain = bundle_plainly(wheelfix, wheel, "libsasl2.so.2", f"{LIBRARIES}/sasl2", "SASL_PATH")
    command, preamble = blocks("releasing.md", "A library with plug-ins")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "tree")
    package = tmp_path / "tree/ldap/__init__.py"
    package.write_text(preamble + package.read_text())
    shell(f"mkdir dist; wheel pack -d dist tree; {command}", tmp_path, BUILD).succeeded()

    beside = download("pyasn1", "pyasn1-modules")
    with servers.serving(servers.ldap) as port:
        code = f"""import ldap, ldap.sasl as sasl
server = ldap.initialize('ldap://127.0.0.1:{port}')
server.set_option(ldap.OPT_X_SASL_SECPROPS, 'none')
answers = {{sasl.CB_AUTHNAME: 'me', sasl.CB_PASS: '{servers.PASSWORD}'}}
server.sasl_interactive_bind_s('', sasl.sasl(answers, 'PLAIN'))"""
        import_in(root, plain, code, *beside).failed("no mechanism available")
        import_in(root, *(tmp_path / "wheelhouse").iterdir(), code, *beside).succeeded()


def test_mysqlclient_logs_in_with_a_plug_in(wheelfix, root):
    wheel, folder = built_wheel("mysqlclient", "2.3.2"), f"{LIBRARIES}/libmariadb3/plugin"
    plain = bundle_plainly(wheelfix, wheel, "libmariadb.so.3", folder, "MARIADB_PLUGIN_DIR")
    (output,) = wheelfix.repair("--bundle", f"--add-file={folder}=MySQLdb/plugin", wheel)
    with servers.serving(servers.mysql) as port:
        login = f"host='127.0.0.1', port={port}, user='me', password='{servers.PASSWORD}'"
        code = f"from MySQLdb import _mysql; print(_mysql.connect({login}).get_server_info())"
        import_in(root, plain, code).failed("caching_sha2_password")
        code = setting(MARIADB_PLUGIN_DIR="/site/MySQLdb/plugin") + code
        assert import_in(root, output, code).succeeded() == "8.0.0"


def test_pygobject_loads_typelibs(wheelfix, root):
    wheel, folder = built_wheel("pygobject", "3.50.0"), f"{LIBRARIES}/girepository-1.0"
    plain = bundle_plainly(wheelfix, wheel, "libgirepository-1.0.so.1", folder, "GI_TYPELIB_PATH")
    (output,) = wheelfix.repair("--bundle", f"--add-file={folder}=gi/typelibs", wheel)
    code = "from gi.repository import GLib; print(GLib.markup_escape_text('<'))"
    import_in(root, plain, code).failed("GLib")
    code = setting(GI_TYPELIB_PATH="/site/gi/typelibs") + code
    assert import_in(root, output, code).succeeded() == "&lt;"


def test_mpi4py_starts_mpi(wheelfix, root):
    wheel, include = built_wheel("mpi4py", "4.1.2"), "--include=libmpi.so.40"
    assert include.replace("=", " ") in wheelfix("--bundle", wheel, expect=1).stdout
    folder, variable = f"{LIBRARIES}/openmpi/lib", "OMPI_MCA_mca_base_component_path"
    plain = bundle_plainly(wheelfix, wheel, "libopen-pal.so.40", folder, variable, include)
    added = [
        f"--add-file={folder}/openmpi3=mpi4py/plugins",
        "--add-file=/usr/share/openmpi=mpi4py/data",
    ]
    (output,) = wheelfix.repair("--bundle", include, *added, wheel)
    # Without a launcher, Open MPI must not start its daemon.
    code = setting(OMPI_MCA_ess_singleton_isolated="1", OMPI_MCA_plm="isolated")
    code += "from mpi4py import MPI; print(MPI.COMM_WORLD.allreduce(42))"
    import_in(root, plain, code).failed()
    code = setting(OPAL_PKGDATADIR="/site/mpi4py/data", **{variable: "/site/mpi4py/plugins"}) + code
    assert import_in(root, output, code).succeeded().splitlines()[-1] == "42"


def test_every_package_behind_libavformat_has_its_licence(wheelfix, tmp_path):
    module = Module("_ext", needs=["libavformat.so.59", "libc.so.6"])
    wheel = make_wheel(tmp_path, "media", {"media/_ext.so": module})
    report = wheelfix("--bundle", "--json", wheel, expect=0)
    members = read_members(tmp_path / report.outputs[0])
    originals = [change["old"] for change in report.changes(kind="bundled")]
    patterns = [f"*{path.removeprefix('/usr')}" for path in originals]
    owners = run(["dpkg-query", "--search", *patterns]).succeeded().splitlines()
    assert len(owners) == len(originals) >= 100
    for package in {line.split(":")[0] for line in owners}:
        text = Path("/usr/share/doc", package, "copyright").read_bytes()
        assert members[f"media-1.0.dist-info/licenses/bundled/{package}/copyright"] == text
        for name in re.findall(rb"/usr/share/common-licenses/([\w.-]*\w)", text):
            common = Path("/usr/share/common-licenses", name.decode())
            member = f"media-1.0.dist-info/licenses/bundled/common-licenses/{common.name}"
            assert not common.exists() or members[member] == common.read_bytes()
    shell(f"twine check {report.outputs[0]}", tmp_path).succeeded()


def test_a_licence_from_rpm(wheelfix, tmp_path):
    library = Library("libleaf.so.1").write(tmp_path / "built/libleaf.so.1")
    home, place = tmp_path / "home", tmp_path / "opt"
    (tmp_path / "leaf.spec").write_text(
        "Name: leaf\nVersion: 1.5\nRelease: 2\nSummary: -\nLicense: MIT\n%description\n%install\n"
        f"install -D {library} -t %{{buildroot}}{place}\necho terms >%{{buildroot}}{place}/TERMS\n"
        f"%files\n{place}/{library.name}\n%license {place}/TERMS\n"
    )
    home.mkdir()
    (home / ".rpmmacros").write_text(f"%_dbpath {home}/database\n%_build_id_links none\n")
    install = "rpmbuild -bb leaf.spec && rpm -i --nodeps $HOME/rpmbuild/RPMS/*/*.rpm"
    shell(install, tmp_path, HOME=home).succeeded()
    wheel = make_wheel(tmp_path, "app", {"app/_ext.so": Module("_ext", needs=[library.name])})
    report = wheelfix(
        "--bundle", "--json", f"--ldpaths={place}", wheel, env={"HOME": home}, expect=0
    )
    members = read_members(tmp_path / report.outputs[0])
    assert members["app-1.0.dist-info/licenses/bundled/leaf/TERMS"] == b"terms\n"
    (component,) = json.loads(members["app-1.0.dist-info/sboms/wheelfix.cdx.json"])["components"]
    assert (component["version"], component["licenses"]) == (
        "1.5-2",
        [{"license": {"name": "MIT"}}],
    )


# abi3audit looks only at files whose names end with .so; a wheel such as shiboken6 has more.
ABI3 = """argon2-cffi-bindings==25.1.0 bcrypt==4.3.0 cryptography==46.0.3 nh3==0.3.0
    protobuf==6.32.1 psutil==7.1.0 pycryptodome==3.23.0 pynacl==1.6.0 safetensors==0.6.2
    tornado==6.5.2 pyzmq==27.1.0"""


@pytest.fixture(scope="module")
def abi3audit(module_folder) -> Path:
    run([sys.executable, "-m", "venv", module_folder / "abi3audit"]).succeeded()
    run([module_folder / "abi3audit/bin/pip", "install", "abi3audit"]).succeeded()
    return module_folder / "abi3audit/bin/abi3audit"


@pytest.mark.parametrize("requirement", ABI3.split())
def test_abi3_verdicts_agree_with_abi3audit(wheelfix, abi3audit, tmp_path, requirement):
    (published,) = download(requirement, python="3.12")
    own = published.name.split("-")[2]
    for python in (own, "cp36", "cp32"):
        wheel = shutil.copy(published, tmp_path / published.name.replace(own, python, 1))
        report = wheelfix("check", "--json", wheel)
        ours = [
            f["message"] for f in report.findings(code="platform-tag") if "abi3" in f["message"]
        ]
        theirs = run([abi3audit, "--verbose", wheel])
        print(requirement, python, "breaks its tag" if ours else "keeps it", file=sys.stderr)
        assert bool(ours) == bool(theirs.code), f"{ours}\n{theirs}"


def test_casadi_shrinks_and_still_solves(wheelfix, plain_env):
    wheel, numpy = (download(name)[0] for name in ("casadi==3.8.2", "numpy"))
    (output,) = wheelfix.repair("--merge-copies", wheel)
    sizes = [sum(info.file_size for info in zipfile.ZipFile(w).infolist()) for w in (wheel, output)]
    assert sizes[0] - sizes[1] > 125e6
    plain_env.install(output, numpy)
    code = """import casadi
x = casadi.SX.sym('x')
solver = casadi.nlpsol('solver', 'ipopt', {'x': x, 'f': (x - 42) ** 2})
print(round(float(solver(x0=0)['x'])))"""
    assert plain_env.run(code).succeeded().endswith("\n42")
