"""Set up Firefox, WebKit and their drivers, and run tests/browsers in them. `scripts/dev.py browsers` calls this."""

import shutil
import sys
from pathlib import Path

from scripts.dev import ROOT, VENV, apt_install, install, once, python_in, run

GECKODRIVER = "geckodriver=0.37.1"  # Debian has none
# Each program, and its Debian package.
PROGRAMS = {"firefox-esr": "firefox-esr", "WebKitWebDriver": "webkit2gtk-driver", "xvfb-run": "xvfb", "xauth": "xauth"}
MATH_FONT = "fonts-dejavu-extra"  # WebKit cannot stretch a root or a bracket without one
SCREENSHOTS = ROOT / ".cache/screenshots"


def install_browsers() -> None:
    missing = [package for program, package in PROGRAMS.items() if not shutil.which(program)]
    if missing and not apt_install([*missing, MATH_FONT]):
        sys.exit(f"Some programs are missing. On Debian: sudo apt install {' '.join(missing)} {MATH_FONT}")


def install_geckodriver() -> Path:
    if found := shutil.which("geckodriver"):
        return Path(found)
    folder = ROOT / ".cache/geckodriver"
    if not (folder / "bin/geckodriver").exists():
        micromamba = shutil.which("micromamba") or sys.exit("This needs geckodriver, or micromamba to fetch it.")
        run(micromamba, "create", "--yes", "--quiet", "--prefix", folder, "--channel", "conda-forge", GECKODRIVER)
    return folder / "bin/geckodriver"


def main(arguments: list[str]) -> None:
    if not shutil.which("unshare"):
        sys.exit("The browsers are run only in a network namespace, which takes Linux and its unshare command.")
    once("Selenium library", ROOT / "pyproject.toml", VENV, lambda: install(VENV, "--editable", ".[browsers]"))
    install_browsers()
    environ = {"ASKD_TEST_GECKODRIVER": str(install_geckodriver()), "ASKD_TEST_SCREENSHOTS": str(SCREENSHOTS)}
    screen = ("xvfb-run", "--auto-servernum", "--server-args=-screen 0 1400x1000x24")
    pytest = (python_in(), "-m", "pytest", "tests/browsers", "-v", *arguments)
    run(python_in(), "-m", "tests.clients.isolate", *screen, *pytest, **environ)
    print(f"The screenshots are in {SCREENSHOTS}")


if __name__ == "__main__":
    main(sys.argv[1:])
