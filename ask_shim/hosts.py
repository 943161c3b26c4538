"""Which folder of ~/.askd is this machine's, when its short name does not say. A shim imports it only then."""

import contextlib
import itertools
import os
import sys

from ask_shim import files

RECORD = "places.json"


def identity(name: str) -> dict[str, str]:
    """What a folder's record says of the machine that last used it."""
    return {"name": name, "machine": _machine_id(), "boot": _boot_id()}


def find_folder(root: str, name: str, candidates: list[str]) -> str:
    """The one that was used under this `name`, else by this machine under another, else the first free candidate."""
    records = read_records(root)
    for folder, record in records.items():
        if record.get("name") == name:
            return folder
    machine = _machine_id()
    for folder, record in records.items():
        if machine and record.get("machine") == machine and not _is_used_by_clone(root, folder, record):
            return folder
    numbered = (f"{candidates[-1]}-{number}" for number in itertools.count(2))
    return next(folder for folder in itertools.chain(candidates, numbered) if folder not in records)


def read_records(root: str) -> dict[str, dict[str, str]]:
    """By folder, for those in which a daemon has run."""
    try:
        folders = sorted(os.listdir(root))
    except OSError:
        return {}
    return {folder: record for folder in folders if (record := files.read_object(os.path.join(root, folder, RECORD)))}


def _is_used_by_clone(root: str, folder: str, record: dict[str, str]) -> bool:
    """Copies of one disk image can have one machine id. A daemon from another boot that still runs is on another."""
    if sys.platform != "linux" or record.get("boot") == _boot_id():
        return False
    import fcntl

    try:
        with open(os.path.join(root, folder, "daemon.lock"), "rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _machine_id() -> str:
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            import winreg

            with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, r"SOFTWARE\Microsoft\Cryptography") as key:
                return str(winreg.QueryValueEx(key, "MachineGuid")[0])[:13]
    return files.first_line("/etc/machine-id")[:12]


def _boot_id() -> str:
    """With the namespace of the host name, since containers share their kernel's boot."""
    try:
        return f"{files.first_line('/proc/sys/kernel/random/boot_id')} {os.readlink('/proc/self/ns/uts')}"
    except OSError:
        return ""
