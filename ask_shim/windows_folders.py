"""Where config and data go on Windows.

Not in AppData: a packaged program, such as Claude Desktop or the Store's Python, and whatever it starts, gets a
private copy of any folder that it makes there.
"""

import os
from pathlib import Path


def choose(earlier: str) -> dict[str, str]:
    """`earlier` is the folder in AppData that 0.1.0 used. What it stored stays where it really is."""
    folder, home = Path(earlier), Path(os.path.expanduser("~"))
    # The private copies come first: inside a package, `folder` shows the same files.
    copies = [*sorted(folder.parent.glob(f"Packages/*/LocalCache/Local/{folder.name}")), folder]

    def last_used(*patterns: str) -> Path | None:
        found = [path for copy in copies for pattern in patterns for path in copy.glob(pattern)]
        return max(found, key=os.path.getmtime).parent if found else None

    return {
        "config": str(last_used("config.json") or home / ".config/askd"),
        "data": str(last_used("askd*.db", "askd*.db-wal") or last_used("templates") or home / ".local/share/askd"),
    }
