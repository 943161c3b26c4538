"""A virtual screen, and programs that tests need from the system."""

import contextlib
import os
import shutil
import subprocess

import pytest


def needs(*programs):
    """Windows' bash is WSL's or Git's, which have other paths and no terminals."""
    missing = [program for program in programs if not shutil.which(program) or (program, os.name) == ("bash", "nt")]
    return pytest.mark.skipif(bool(missing), reason=f"needs {', '.join(missing)}")


@contextlib.contextmanager
def virtual_screen():
    """Xvfb on a free display; the value for DISPLAY."""
    read, write = os.pipe()
    command = ["Xvfb", "-displayfd", str(write), "-nolisten", "tcp", "-noreset", "-screen", "0", "1280x900x24"]
    with subprocess.Popen(command, pass_fds=[write], stderr=subprocess.DEVNULL) as server:
        os.close(write)
        try:
            with open(read) as pipe:
                number = pipe.readline().strip()
            yield f":{number}"
        finally:
            server.terminate()
