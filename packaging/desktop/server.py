"""What Claude Desktop runs, in an environment that its own uv makes."""

import os

from ask_shim.main import main

os.chdir(os.sep)  # or the inbox would show the bundle's folder as the agent's project
main(["--name", "Claude Desktop"])
