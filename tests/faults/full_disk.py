"""Run by test_storage.py in a mount namespace of its own, with a small file system at the folder that it is given."""

import contextlib
import os
import shutil
import sys
from pathlib import Path

from tests.support.sandbox import Sandbox
from tests.support.waiting import until


def fill(path):
    with contextlib.suppress(OSError), path.open("ab", buffering=0) as file:
        while True:
            file.write(bytes(4096))


def main(disk):
    with Sandbox(disk) as askd:
        for _ in range(12):
            context = " ".join(os.urandom(6).hex() for _ in range(5000))
            ask_id = askd.ask({"question": "Old?", "context": context})
            askd.answer(ask_id, freeText="zqxjsecret")
        until(lambda: len(list(askd.home.glob("*/*/response.json"))) == 12, "the audit trail")
        askd.run("stop")
        askd.run("backup", "backup.zip")
        fill(disk / "filler")
        copy = askd.home / "askd.db.schema-1.bak"
        copy.touch()

        assert "nothing was changed" in askd.run("restore", "backup.zip").stderr
        shim = askd.shim()
        assert shim.call("ask_status", {"id": ask_id})["answers"][0]["freeText"] == "zqxjsecret"
        fill(disk / "filler")  # as a runaway log would
        assert "disk has space" in shim.refusal("ask_user", {"question": "New?", "wait": False})
        code = askd.run("open", env={"BROWSER": "true"}).stdout.strip().rpartition("/signin/")[2]
        assert askd.http("POST", "/ui/signin", {"code": code}, headers={"Origin": askd.url}).status == 200
        assert "Old?" in askd.owner("GET", "/ui/history/rows?q=zqxjsecret").text

        assert askd.owner("DELETE", "/ui/history").json == {"deleted": 12}
        until(lambda: not list(askd.home.glob("2*")), "the audit files to go")
        until(lambda: (askd.home / "askd.db").stat().st_size < 500_000, "the database to shrink")
        until(lambda: b"qxjsecret" not in b"".join(map(Path.read_bytes, askd.home.glob("askd.db*"))), "the text to go")
        assert shutil.disk_usage(disk).free > 2**21 and not copy.exists()
        assert shim.call("ask_user", {"question": "New?", "wait": False})["status"] == "open"


if __name__ == "__main__":
    main(Path(sys.argv[1]))
