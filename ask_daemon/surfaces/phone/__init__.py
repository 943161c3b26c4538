"""The surfaces that reach the owner away from the desk. Each module here is one, and has `create(services)`."""

import importlib
import pkgutil

from ask_daemon.service.services import Services
from ask_daemon.service.surface import Surface


def phone_surfaces(services: Services) -> list[Surface]:
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    return [importlib.import_module(f"{__name__}.{name}").create(services) for name in names]
