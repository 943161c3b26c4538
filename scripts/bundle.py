"""Build Claude Desktop's bundle into dist/, then run tests/packaging. `scripts/dev.py bundle` calls this."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from scripts.dev import ROOT, VENV, install, once, programs_in, python_in, run

MCPB = "@anthropic-ai/mcpb@2.1.2"
UV = programs_in(VENV) / "uv"
# With no upper limit, uv would fetch the newest Python, for which some dependency may have no wheel yet.
PROJECT = """[project]
name = "askd-desktop"
version = "{version}"
requires-python = ">=3.11,<3.14"
dependencies = ["askd"]

[tool.uv.sources]
askd = {{ path = "{wheel}" }}
"""


def build_wheel(source: Path, folder: Path) -> Path:
    """By way of the sdist, as a release is."""
    run(UV, "build", "--quiet", "--no-create-gitignore", "--out-dir", folder, source)
    next(folder.glob("*.tar.gz")).unlink()
    return next(folder.glob("*.whl"))


def build_bundle(source: Path, folder: Path) -> Path:
    npx = shutil.which("npx") or sys.exit("Packing the bundle needs npm.")
    with tempfile.TemporaryDirectory() as scratch:
        staged = Path(shutil.copytree(source / "packaging/desktop", Path(scratch) / "askd"))
        wheel = build_wheel(source, staged)
        version = wheel.name.split("-")[1]
        (staged / "pyproject.toml").write_text(PROJECT.format(version=version, wheel=wheel.name))
        manifest = staged / "manifest.json"
        manifest.write_text(json.dumps(json.loads(manifest.read_bytes()) | {"version": version}, indent=2))
        bundle = folder / f"askd-{version}.mcpb"
        run(npx, "--yes", "--prefer-offline", MCPB, "pack", staged, bundle)  # which validates the manifest first
    return bundle


def find_other_python() -> str:
    """Of another minor version, for an upgrade to move to."""
    version = "3.12" if sys.version_info[:2] == (3, 13) else "3.13"
    found = subprocess.run([UV, "python", "find", "--no-project", version], capture_output=True, text=True)
    if not found.returncode:
        return found.stdout.strip()
    folder = ROOT / f".cache/python{version}"
    if not folder.exists():
        micromamba = shutil.which("micromamba") or sys.exit(f"The tests need Python {version}, or micromamba.")
        run(
            micromamba,
            "create",
            "--yes",
            "--quiet",
            "--prefix",
            folder,
            "--channel",
            "conda-forge",
            f"python={version}",
        )
    return str(folder / "bin/python")


def fill_cache(bundle: Path, *pythons: str) -> None:
    """Download all that the tests install, so that they can run offline."""
    with tempfile.TemporaryDirectory() as scratch:
        shutil.unpack_archive(bundle, scratch, "zip")
        wheel = next(Path(scratch).glob("*.whl"))
        for python in pythons:
            run(UV, "sync", "--quiet", "--directory", scratch, "--python", python)
            # What a project's sync has cached is of no use to `uv tool install`.
            run(UV, "pip", "install", "--quiet", "--directory", scratch, "--reinstall", wheel, "hatchling")


def main(arguments: list[str]) -> None:
    once("uv program", ROOT / "pyproject.toml", VENV, lambda: install(VENV, "--editable", ".[bundle]"))
    os.environ["UV_CACHE_DIR"] = str(ROOT / ".cache/uv")
    bundle = build_bundle(ROOT, ROOT / "dist")
    if arguments != ["--no-tests"]:
        other_python = find_other_python()
        fill_cache(bundle, sys.executable, other_python)
        environ = {"ASKD_TEST_BUNDLE": str(bundle), "ASKD_TEST_OTHER_PYTHON": other_python, "UV_OFFLINE": "1"}
        run(python_in(), "-m", "pytest", "tests/packaging", "-v", *arguments, **environ)
    print(f"The bundle is {bundle}")


if __name__ == "__main__":
    main(sys.argv[1:])
