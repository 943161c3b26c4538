"""Importing only what a low-level server needs of the SDK, which saves two fifths of its time and 20 MB."""

import contextlib
import importlib
import importlib.util
import logging
import sys
from collections.abc import Iterator, Sequence
from types import ModuleType

from pydantic import BaseModel

from ask_daemon.web.loading import loading

log = logging.getLogger(__name__)

# Their __init__ files only gather names, and to do so load the SDK's client and its high-level server.
_PACKAGES = ("mcp", "mcp.server")


def import_lightly(name: str, packages: Sequence[str] = _PACKAGES) -> ModuleType:
    """The module `name`, which imports from `packages`. Their __init__ files run only if it needs a name from them."""
    with loading(), _models_built_on_first_use():
        if packages[0] not in sys.modules:
            try:
                for package in packages:
                    _defer_init(package)
                return importlib.import_module(name)
            except (ImportError, AttributeError) as error:  # a later release may depend on the order of its imports
                log.warning("Loading all of %s: %s", packages[0], error)
                for loaded in [each for each in sys.modules.copy() if each.partition(".")[0] == packages[0]]:
                    del sys.modules[loaded]
        return importlib.import_module(name)


def _defer_init(name: str) -> None:
    if not (spec := importlib.util.find_spec(name)):
        raise ModuleNotFoundError(f"No module named {name!r}")
    package = sys.modules[name] = importlib.util.module_from_spec(spec)

    def missing(attribute: str) -> object:
        if attribute.startswith("_") or importlib.util.find_spec(f"{name}.{attribute}"):
            raise AttributeError(attribute)  # `from package import module` then imports it
        del package.__getattr__
        assert spec.loader
        spec.loader.exec_module(package)
        return getattr(package, attribute)

    vars(package)["__getattr__"] = missing
    parent, _, child = name.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, package)


@contextlib.contextmanager
def _models_built_on_first_use() -> Iterator[None]:
    """The SDK has some 500, and a session uses a few dozen. A model takes its settings from its base when defined."""
    BaseModel.model_config["defer_build"] = True
    try:
        yield
    finally:
        del BaseModel.model_config["defer_build"]
