"""Stand-ins for what Wine 8 lacks and Windows has. Windows Python loads this as its `sitecustomize`."""

from __future__ import annotations

import errno
import os
import sys
from importlib.machinery import ExtensionFileLoader, SourceFileLoader
from types import ModuleType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_QUERY_LIMITED_INFORMATION = 0x1000

if sys.platform == "win32":

    def getppid() -> int:
        """Python's own calls PssCaptureSnapshot."""
        import ctypes

        information = (ctypes.c_size_t * 6)()
        ctypes.windll.ntdll.NtQueryInformationProcess(ctypes.c_void_p(-1), 0, information, 48, None)
        return int(information[5])

    os.getppid = getppid

    def executable_of(pid: int) -> str:
        """psutil's own asks for SystemProcessIdInformation."""
        import ctypes

        kernel = ctypes.windll.kernel32
        path, size = ctypes.create_unicode_buffer(1024), ctypes.c_ulong(1024)
        if not (process := kernel.OpenProcess(_QUERY_LIMITED_INFORMATION, False, pid)):
            raise ProcessLookupError(errno.ESRCH, "No such process")
        kernel.QueryFullProcessImageNameW(process, 0, path, ctypes.byref(size))
        kernel.CloseHandle(process)
        return path.value

    def mend_on_loading(kind: Any, changes: dict[str, dict[str, object]]) -> None:
        """Not by importing them here, since tests look at what a program loads."""
        load = kind.exec_module

        def exec_module(loader: Any, module: ModuleType) -> None:
            load(loader, module)
            vars(module).update(changes.get(loader.name, {}))

        kind.exec_module = exec_module

    mend_on_loading(ExtensionFileLoader, {"psutil._psutil_windows": {"proc_exe": executable_of}})
    # Each file that Python imports takes dozens of calls to Wine's server, which on a busy machine adds up to minutes.
    mend_on_loading(SourceFileLoader, {"ask_shim.launch": {"BOOT_SECONDS": 300}})
