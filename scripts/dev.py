"""Set up a checkout and run one job in it. Needs nothing but Python 3.11 or newer.

python3 scripts/dev.py demo            play an agent that asks and needs permission
python3 scripts/dev.py test [ARGS…]    the tests; ARGS go to pytest
python3 scripts/dev.py lint            the linters and type checkers
python3 scripts/dev.py bench [ARGS…]   the benchmark
python3 scripts/dev.py clients [ARGS…] the tests with real MCP clients; Linux only
python3 scripts/dev.py wine [ARGS…]    the tests for Windows, under Wine; Linux only
python3 scripts/dev.py browsers [ARGS…] the main jobs in Firefox and WebKit; Linux only
python3 scripts/dev.py bundle [ARGS…]  build Claude Desktop's bundle; test it and `uv tool`, unless --no-tests
"""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
CHROMIUMS = ("chromium", "chromium-browser", "google-chrome")
# What tests run, and the Debian package of each. A test whose program is missing is skipped, and says so.
PROGRAMS = {"Xvfb": "xvfb", "dunst": "dunst", "dbus-daemon": "dbus", "npm": "npm", "nginx": "nginx-light"}
PROGRAMS |= {"tmux": "tmux", "xterm": "xterm", "xdotool": "xdotool"}


def run(*command: object, **environ: str) -> None:
    status = subprocess.call([str(word) for word in command], cwd=ROOT, env=os.environ | environ)
    if status:
        sys.exit(status)


def programs_in(venv: Path) -> Path:
    return venv / ("Scripts" if os.name == "nt" else "bin")


def python_in(venv: Path = VENV) -> Path:
    return programs_in(venv) / ("python.exe" if os.name == "nt" else "python")


def install(venv: Path, *requirement: object) -> None:
    """Into a virtual environment, which is made if it is not there."""
    python = python_in(venv)
    if uv := shutil.which("uv"):
        if not python.exists():
            run(uv, "venv", "--quiet", "--seed", "--python", sys.executable, venv)
        run(uv, "pip", "install", "--quiet", "--python", python, *requirement)
        return
    has_pip = python.exists() and shutil.which("pip", path=programs_in(venv))
    if not has_pip and subprocess.call([sys.executable, "-m", "venv", venv]):
        # Debian and Ubuntu ship Python without the part that makes virtual environments.
        if not apt_install(["python3-venv"]):
            sys.exit("Python cannot make a virtual environment. On Debian or Ubuntu: sudo apt install python3-venv")
        run(sys.executable, "-m", "venv", venv)
    run(python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *requirement)


def once(name: str, source: Path, folder: Path, step: Callable[[], None]) -> None:
    """Run `step` unless it has been run into `folder` since `source` last changed."""
    stamp, digest = folder / f".{name}", hashlib.sha256(source.read_bytes()).hexdigest()
    if not stamp.exists() or stamp.read_text() != digest:
        print(f"Installing the {name}…", flush=True)
        step()
        stamp.write_text(digest)


def set_up(*, for_development: bool) -> None:
    name, target = ("development tools", ".[dev]") if for_development else ("dependencies", ".")
    once(name, ROOT / "pyproject.toml", VENV, lambda: install(VENV, "--editable", target))


def apt_install(packages: list[str]) -> bool:
    """Only as root or in CI: on someone's own machine, system packages are theirs to choose."""
    is_root = sys.platform != "win32" and os.geteuid() == 0
    if not shutil.which("apt-get") or not (is_root or os.environ.get("CI")):
        return False
    apt = [*([] if is_root else ["sudo", "-n"]), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    print(f"Installing {', '.join(packages)}…", flush=True)
    subprocess.call([*apt, "update"])
    return (
        subprocess.call([*apt, "install", "-y", "--no-install-recommends", *packages], stdout=subprocess.DEVNULL) == 0
    )


def has_chromium() -> bool:
    return bool(os.environ.get("ASKD_TEST_CHROMIUM")) or any(map(shutil.which, CHROMIUMS))


def set_up_programs() -> None:
    missing = [package for program, package in PROGRAMS.items() if not shutil.which(program)]
    if missing := missing + ([] if has_chromium() else ["chromium"]):
        apt_install(missing)
    if not has_chromium():
        run(python_in(), "-m", "playwright", "install", "chromium")


def set_up_node_tools() -> bool:
    if npm := shutil.which("npm"):
        command = (npm, "install", "--no-package-lock", "--no-audit", "--no-fund", "--loglevel=error")
        once("JavaScript tools", ROOT / "package.json", ROOT / "node_modules", lambda: run(*command))
    return bool(npm)


def demo(arguments: list[str]) -> None:
    set_up(for_development=False)
    run(programs_in(VENV) / "askd", "demo", *arguments)


def test(arguments: list[str]) -> None:
    set_up(for_development=True)
    set_up_programs()
    set_up_node_tools()
    with tempfile.TemporaryDirectory(prefix="askd-installed-") as scratch:
        # The end-to-end tests use what a user would have: a wheel, built from the sdist, in an empty environment.
        print("Building a wheel and installing it outside the checkout…", flush=True)
        build = [str(python_in()), "-m", "build", "--outdir", scratch]
        if (built := subprocess.run(build, cwd=ROOT, capture_output=True, text=True)).returncode:
            sys.exit(built.stdout + built.stderr)
        installed = Path(scratch) / "venv"
        install(installed, *Path(scratch).glob("*.whl"))
        workers = str(min(6, (os.cpu_count() or 1) + 1))
        pytest = (python_in(), "-m", "pytest", "-n", workers, "--dist", "worksteal", "-ra")
        # The tests' own files are UTF-8 on Windows too. The programs under test do not inherit this.
        run(*pytest, *arguments, ASKD_TEST_INSTALLED=str(programs_in(installed)), PYTHONUTF8="1")


def lint(arguments: list[str]) -> None:
    set_up(for_development=True)
    tools = programs_in(VENV)
    run(tools / "ruff", "check")
    run(tools / "ruff", "format", "--check")
    run(tools / "mypy")
    run(tools / "lint-imports")
    if not shutil.which("npm"):
        apt_install(["npm"])
    if not set_up_node_tools():
        sys.exit("Checking the JavaScript needs npm.")
    run(shutil.which("npx"), "biome", "check", ".")
    run(shutil.which("npx"), "tsc")


def bench(arguments: list[str]) -> None:
    set_up(for_development=True)
    run(python_in(), "-m", "scripts.bench", *arguments)


def clients(arguments: list[str]) -> None:
    if not shutil.which("unshare"):
        sys.exit("The real clients are run only in a network namespace, which takes Linux and its unshare command.")
    set_up(for_development=True)
    use_node_22()
    programs = Path(os.environ.get("CLIENTS_BIN") or install_clients()).absolute()
    pytest = (python_in(), "-m", "pytest", "tests/clients", "-v", *arguments)
    run(python_in(), "-m", "tests.clients.isolate", *pytest, CLIENTS_BIN=str(programs), ASKD_TEST_CLIENTS="1")


def wine(arguments: list[str]) -> None:
    set_up(for_development=True)
    run(python_in(), "-m", "scripts.wine", *arguments)


def browsers(arguments: list[str]) -> None:
    set_up(for_development=True)
    run(python_in(), "-m", "scripts.browsers", *arguments)


def bundle(arguments: list[str]) -> None:
    set_up(for_development=True)
    run(python_in(), "-m", "scripts.bundle", *arguments)


def use_node_22() -> None:
    """The conformance suite does not start on an older one."""
    node, folder = shutil.which("node"), ROOT / ".cache/node"
    if node and int(subprocess.check_output([node, "--print", "parseInt(process.versions.node)"])) >= 22:
        return
    if not (folder / "bin/node").exists():
        micromamba = shutil.which("micromamba") or sys.exit("This needs Node 22 or newer, or micromamba to fetch it.")
        run(micromamba, "create", "--yes", "--quiet", "--prefix", folder, "--channel", "conda-forge", "nodejs=22")
    os.environ["PATH"] = f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"


def install_clients() -> Path:
    pins, folder = ROOT / "tests/clients/package.json", ROOT / ".cache/clients"
    npm = shutil.which("npm") or sys.exit("Installing the clients needs npm. Or set CLIENTS_BIN to their folder.")
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(pins, folder)
    command = (npm, "install", "--prefix", folder, "--no-audit", "--no-fund", "--loglevel=error")
    once("MCP clients", pins, folder, lambda: run(*command))
    return folder / "node_modules/.bin"


JOBS = {job.__name__: job for job in (demo, test, lint, bench, clients, wine, browsers, bundle)}

if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036 (this is the one file that an older Python may be given)
        sys.exit("askd needs Python 3.11 or newer.")
    if len(sys.argv) < 2 or sys.argv[1] not in JOBS:
        sys.exit(__doc__)
    try:
        JOBS[sys.argv[1]](sys.argv[2:])
    except KeyboardInterrupt:
        sys.exit(130)
