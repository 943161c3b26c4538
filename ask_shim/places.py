"""Where askd's files are.

The runtime folder depends on the home folder and the host alone, so that every client finds the same daemon whatever
it does to the environment. The first daemon records there where config and data live.
"""

from __future__ import annotations

import json
import os
import sys

from ask_shim import files


class Places:
    def __init__(self) -> None:
        home = os.environ.get("ASKD_HOME")
        self.home = os.path.abspath(os.path.expanduser(home)) if home else None
        root = os.path.join(os.path.expanduser("~"), ".askd")
        self.host = None if self.home else _host_folder(root)
        self.runtime_folder = self.home or os.path.join(root, self.host or "")
        self.runtime_file = os.path.join(self.runtime_folder, "runtime.json")
        self.start_lock = os.path.join(self.runtime_folder, "start.lock")
        self.daemon_lock = os.path.join(self.runtime_folder, "daemon.lock")
        self.handshake_cache_file = os.path.join(self.runtime_folder, "openings.json")
        self.failure_file = os.path.join(self.runtime_folder, "failure.json")
        self.stopped_file = os.path.join(self.runtime_folder, "stopped")  # from `askd stop` until the next start
        self.token_file = os.path.join(self.runtime_folder, "tokens.json")
        self.log_file = os.path.join(self.runtime_folder, "askd.log")
        self._record_file = os.path.join(self.runtime_folder, "places.json")

    @property
    def config_file(self) -> str:
        return os.path.join(self._folders()["config"], "config.json")

    @property
    def data_folder(self) -> str:
        return self._folders()["data"]

    @property
    def database_name(self) -> str:
        # SQLite's write-ahead log cannot be shared between the hosts of a network home.
        return f"askd-{self.host}.db" if self.host else "askd.db"

    @property
    def is_renamed(self) -> bool:
        """Whether this machine's folder is named after what it was called before."""
        short, full = _folder_names(host_name())
        return self.host not in (None, short, full) and (self.host or "").rpartition("-")[0] != full

    def record(self) -> None:
        """Claim the runtime folder for this machine."""
        from ask_shim import hosts

        if not self.home:
            record = self._folders() | hosts.identity(host_name())
            if record != files.read_object(self._record_file):
                files.write_private(self._record_file, json.dumps(record).encode())

    def _folders(self) -> dict[str, str]:
        if self.home:
            return {"config": self.home, "data": self.home}
        recorded = files.read_object(self._record_file)
        # 0.1.0 recorded no name, and on Windows a folder that is not the same for every program.
        if "config" in recorded and "data" in recorded and (sys.platform != "win32" or "name" in recorded):
            return recorded
        import platformdirs

        folders = platformdirs.PlatformDirs("askd", appauthor=False)
        if sys.platform == "win32":
            from ask_shim import windows_folders

            return windows_folders.choose(recorded.get("data") or folders.user_data_dir)
        return {"config": folders.user_config_dir, "data": folders.user_data_dir}


def _host_folder(root: str) -> str:
    name = host_name()
    short, full = _folder_names(name)
    recorded = files.read_object(os.path.join(root, short, "places.json"))
    if recorded and recorded.get("name", name) == name:  # 0.1.0 recorded no name
        return short
    from ask_shim import hosts

    return hosts.find_folder(root, name, [short, full])


def _folder_names(name: str) -> tuple[str, str]:
    return _plain(name.partition(".")[0] if sys.platform != "win32" else name), _plain(name)


def _plain(name: str) -> str:
    return "".join(letter if letter.isalnum() else "-" for letter in name) or "host"


def host_name() -> str:
    """A name for this machine that a change of network leaves alone."""
    if sys.platform == "win32":
        name = os.environ.get("COMPUTERNAME") or _windows_name()
    elif sys.platform == "darwin":
        name = _mac_hardware_id()
    else:
        # With no static name, DHCP may rename the machine.
        name = "" if files.first_line("/etc/hostname") else files.first_line("/etc/machine-id")[:12]
        name = name or os.uname().nodename
    return name.lower()


def _windows_name() -> str:
    import socket

    return socket.gethostname()[:15]  # COMPUTERNAME is the same name, cut to this length


def _mac_hardware_id() -> str:
    import ctypes

    identifier, timeout = ctypes.create_string_buffer(16), (ctypes.c_long * 2)(5, 0)
    ctypes.CDLL(None).gethostuuid(identifier, timeout)
    return identifier.raw.hex()[:12]
