"""The current settings, for programs that run beside the daemon."""

import os
from pathlib import Path

from ask_daemon.config.sources import Config, variable_name
from ask_shim import runtime
from ask_shim.options import variable
from ask_shim.places import Places


def config_path() -> Path:
    places = Places()
    running = runtime.read(places)
    return Path(running.config if running else variable("--config") or places.config_file)


def current_config() -> Config:
    """The settings as the daemon has them, or as one started from here would."""
    running = runtime.read(Places())
    if running is None:
        return Config(config_path(), os.environ)
    flags = {key: value for key, value in running.overrides.items() if key != "config"}
    variables = {variable_name(key): flags.pop(key) for key in running.from_variables if key in flags}
    return Config(config_path(), variables, flags)
