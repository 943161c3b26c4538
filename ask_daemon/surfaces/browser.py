"""The commands that open a link in the user's browser."""

import contextlib
import html
import json
import os
import shlex
import shutil
import sys
import time
from collections.abc import Mapping
from pathlib import Path

from ask_daemon.surfaces.desktop import has_screen
from ask_shim import files

_WINDOWS_OPENER = ("rundll32.exe", "url.dll,FileProtocolHandler")
_WSL_SYSTEM_FOLDER = "/mnt/c/Windows/System32"  # for when Windows' PATH is not appended to Linux's
_SANDBOXED_BROWSERS = (
    "/var/lib/snapd/desktop/applications",
    "/var/lib/flatpak/exports/share/applications",
    "~/.local/share/flatpak/exports/share/applications",
)
_BROWSER_NAMES = ("firefox", "chrom", "brave", "opera", "vivaldi", "librewolf", "edge", "zen_browser", "epiphany")


def openers(variables: Mapping[str, str], platform: str = sys.platform) -> list[list[str]]:
    """Commands to try in turn, with %s for the address. None at all means that no browser can be opened."""
    if chosen := variables.get("BROWSER"):
        return [_split(entry, platform) for entry in chosen.split(";" if platform == "win32" else ":") if entry.strip()]
    if not has_screen(variables, platform):
        return []
    if platform == "darwin":
        return [["open", "%s"]]
    if platform == "win32":
        return [[*_WINDOWS_OPENER, "%s"]]
    candidates = [["xdg-open"], ["gio", "open"], ["x-www-browser"]]
    if variables.get("WSL_DISTRO_NAME"):
        program, entry = _WINDOWS_OPENER
        candidates = [["wslview"], [program, entry], [f"{_WSL_SYSTEM_FOLDER}/{program}", entry]]
    return [[*command, "%s"] for command in candidates if shutil.which(command[0])]


def _split(entry: str, platform: str) -> list[str]:
    try:
        words = [entry] if os.path.isfile(entry) else shlex.split(entry, posix=platform != "win32")
    except ValueError:
        words = [entry]
    words = [word.strip('"') for word in words]
    return words if any("%s" in word for word in words) else [*words, "%s"]


def can_read_private_files(variables: Mapping[str, str], platform: str = sys.platform) -> bool:
    """False where the browser is on another system or in a sandbox, or where arguments are private anyway."""
    if platform == "win32" or variables.get("WSL_DISTRO_NAME"):
        return False
    if variables.get("BROWSER"):
        return not variables.get("VSCODE_IPC_HOOK_CLI")  # VS Code opens it on the machine that its window is on
    launchers = (path for folder in _SANDBOXED_BROWSERS for path in Path(folder).expanduser().glob("*.desktop"))
    return not any(name in path.name.lower() for path in launchers for name in _BROWSER_NAMES)


def commands(
    link: str, variables: Mapping[str, str], redirect_folder: Path | None, platform: str = sys.platform
) -> list[list[str]]:
    """What to run for `link`. Other users can list a process's arguments, so a private file stands in if it can."""
    found = openers(variables, platform)
    if found and redirect_folder and can_read_private_files(variables, platform):
        if platform == "darwin" and not variables.get("BROWSER"):
            # `open` gives a page to whichever program has .html files, which is often an editor.
            script = f"open location {json.dumps(link, ensure_ascii=False)}"
            return [["osascript", str(_write_redirect(redirect_folder, "applescript", script))]]
        link = _write_redirect(redirect_folder, "html", _page_leading_to(link)).as_uri()
    return [[word.replace("%s", link) for word in command] for command in found]


def _page_leading_to(link: str) -> str:
    address = html.escape(link)
    return (
        f'<!doctype html><meta charset="utf-8"><meta http-equiv="refresh" content="0;url={address}">'
        f'<title>askd</title><a href="{address}">Open askd</a>'
    )


def _write_redirect(folder: Path, extension: str, text: str) -> Path:
    for old in folder.glob(f"open-*.{extension}"):
        with contextlib.suppress(OSError):
            if time.time() - old.stat().st_mtime > 600:
                old.unlink()
    path = folder / f"open-{os.urandom(4).hex()}.{extension}"
    files.write_private(str(path), text.encode(), durable=False)
    return path
