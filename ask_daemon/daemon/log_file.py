"""The log's file."""

import contextlib
import logging.handlers
import os
import shutil

MAX_BYTES = 1_000_000


class LogFile(logging.handlers.RotatingFileHandler):
    """Windows renames no file that a process has open, and a virtual environment's python.exe keeps this one open."""

    def __init__(self, path: str) -> None:
        super().__init__(path, maxBytes=MAX_BYTES, backupCount=2, encoding="utf-8")

    def rotate(self, source: str, dest: str) -> None:
        try:
            super().rotate(source, dest)
        except PermissionError:
            shutil.copyfile(source, dest)
            os.truncate(source, 0)

    def doRollover(self) -> None:
        with contextlib.suppress(PermissionError):  # an older file is open, so this one grows meanwhile
            super().doRollover()
