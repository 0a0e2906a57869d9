"""A handler for each operation, in a module for each subject. A handler only translates."""

from importlib import import_module
from pkgutil import iter_modules

from inventory.api.endpoint import Endpoint

ENDPOINTS = [
    each
    for module in iter_modules(__path__)
    for each in vars(import_module(f"{__name__}.{module.name}")).values()
    if isinstance(each, Endpoint)
]
