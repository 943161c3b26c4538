"""Set up Windows Python under Wine in .cache/wine, and run pytest on it. `scripts/dev.py wine` starts this."""

import os
import shutil
import subprocess
import sys
import tempfile
import threading
import tomllib
from pathlib import Path

from scripts.dev import ROOT, VENV, apt_install, install, once, programs_in, run

BED = ROOT / ".cache/wine"
BASE, WINDOWS_VENV = BED / "python", BED / "venv"
PYTHON, PACKAGES = WINDOWS_VENV / "Scripts/python.exe", WINDOWS_VENV / "Lib/site-packages"
VERSION = "3.12"
DRIVE_Z = BED / "prefix/dosdevices/z:"  # a link to /, which is there only during a run: tools would follow it
LINKER = "x86_64-w64-mingw32-ld"
MAKE_PROGRAMS = """
import os, sys, distlib.scripts
distlib.scripts.ScriptMaker(None, os.path.dirname(sys.executable)).make_multiple(sys.argv[1:])
"""
VARIABLES = {
    "WINEPREFIX": str(BED / "prefix"),
    "WINEDEBUG": "-all",
    "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe,winedbg.exe,winebus.sys=",  # no dialogs, menus or devices
    "DISPLAY": "",
    "WAYLAND_DISPLAY": "",
    "ASKD_TEST_PATIENCE": "300",
    "PYTHONUTF8": "1",
    "PYTHONUNBUFFERED": "1",
    "PYTHONDONTWRITEBYTECODE": "",
    "LC_ALL": "C.UTF-8",  # in which Wine names files
}


def wine(*command: object) -> None:
    """Through pipes: under Wine 8, Python cannot start with a file as a standard stream."""
    pipe = subprocess.PIPE
    words = ["wine", *map(str, command)]
    process = subprocess.Popen(words, cwd=ROOT, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, bufsize=0)
    assert process.stdin and process.stdout
    process.stdin.close()
    with open(sys.stdout.fileno(), "wb", buffering=0, closefd=False) as output:
        copying = threading.Thread(target=shutil.copyfileobj, args=(process.stdout, output), daemon=True)
        copying.start()
        process.wait()
        copying.join(1)  # Wine's own services can keep the pipe open
    if process.returncode:
        sys.exit(process.returncode)


def stop_wine() -> None:
    """The programs of this prefix alone."""
    for flag in ("--kill", "--wait"):
        subprocess.call(["wineserver", flag])


def make_prefix() -> None:
    wine("winecfg", "-v", "win10")
    for link in filter(Path.is_symlink, list((BED / "prefix/drive_c/users").rglob("*"))):  # into the real home
        link.unlink()
        link.mkdir()
    # Rust's extensions take their random numbers from a library that Wine 8 lacks.
    with tempfile.TemporaryDirectory() as scratch:
        exports = Path(scratch, "exports.def")
        exports.write_text("EXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
        if not (library := BED / "prefix/drive_c/windows/system32/bcryptprimitives.dll").exists():
            run(LINKER, "--shared", "--entry=0", "-o", library, exports)


def install_python() -> None:
    micromamba = shutil.which("micromamba") or sys.exit("Fetching Windows Python needs micromamba.")
    for folder in (BASE, WINDOWS_VENV):
        shutil.rmtree(folder, ignore_errors=True)
    options = ("--yes", "--quiet", "--platform", "win-64", "--channel", "conda-forge")
    run(micromamba, "create", *options, "--prefix", BASE, f"python={VERSION}")
    shutil.rmtree(BASE / "lib")  # laid out for Linux, and to Wine the same name as Lib
    (BASE / "DLLs/_wmi.pyd").unlink()  # it crashes Wine, and Python does without it
    for library in (BASE / "Library/bin").glob("*.dll"):  # as python.org's build has them
        shutil.copy(library, BASE / "DLLs")
    wine(BASE / "python.exe", "-m", "venv", "--without-pip", WINDOWS_VENV)


def install_packages() -> None:
    """uv can choose another system's wheels. distlib makes askd.exe as it does for pip."""
    install(VENV, "uv==0.13.15")
    platform = ("--python-platform", "x86_64-pc-windows-msvc", "--python-version", VERSION, "--only-binary", ":all:")
    wanted = ("--requirements", "pyproject.toml", "--extra", "dev")
    run(programs_in(VENV) / "uv", "pip", "install", "--quiet", *platform, "--target", PACKAGES, *wanted)
    scripts = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]
    wine(PYTHON, "-c", MAKE_PROGRAMS, *(f"{name} = {function}" for name, function in scripts.items()))


def main(arguments: list[str]) -> None:
    programs = ("wine", LINKER)
    if not all(map(shutil.which, programs)):
        apt_install(["wine", "wine64", "binutils-mingw-w64-x86-64"])
    if not all(map(shutil.which, programs)):
        sys.exit("This needs Wine. On Debian or Ubuntu: sudo apt install wine wine64 binutils-mingw-w64-x86-64")
    os.environ.update(VARIABLES)
    if sys.platform == "linux":  # each file operation is a call to Wine's server, which is far quicker on one core
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    BED.mkdir(parents=True, exist_ok=True)
    if DRIVE_Z.parent.exists() and not DRIVE_Z.is_symlink():
        DRIVE_Z.symlink_to("/")
    try:
        once("Wine prefix", Path(__file__), BED, make_prefix)
        once("Windows Python", Path(__file__), BED, install_python)
        once("Windows packages", ROOT / "pyproject.toml", WINDOWS_VENV, install_packages)
        shutil.copy(Path(__file__).with_name("workarounds.py"), PACKAGES / "sitecustomize.py")
        (PACKAGES / "checkout.pth").write_text(f"Z:{ROOT}\n")
        # To psutil the lowest pid has no parent. Windows keeps that pid, but Wine gives it to its first program and
        # then reuses it, and a hook or shim that got it would seem orphaned. So pytest comes first.
        stop_wine()
        subprocess.call(["wineserver", "--persistent"], stderr=subprocess.DEVNULL)  # it ends with a dump of its objects
        wine(PYTHON, "-m", "pytest", "-ra", "--timeout=0", "-o", "testpaths=tests/windows", *arguments)
    finally:
        stop_wine()
        DRIVE_Z.unlink(missing_ok=True)


main(sys.argv[1:])
