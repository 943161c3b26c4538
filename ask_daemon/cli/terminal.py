"""What runs in a window that the daemon pops up: `python -m ask_daemon.cli.terminal ID [ASKD_HOME]`."""

import os
import sys

from ask_daemon.cli.main import main

# The terminal's environment is not the daemon's, and may point at another.
for name in ("ASKD_HOME", "ASKD_URL", "ASKD_TOKEN"):
    os.environ.pop(name, None)
if sys.argv[2:]:
    os.environ["ASKD_HOME"] = sys.argv[2]
sys.argv[1:] = ["answer", "--popup", *sys.argv[1:2]]
main()
