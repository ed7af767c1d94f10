"""Predict, compare and reconstruct phenotypes across a phylogeny.

The public names are listed in ``__init__.pyi`` and imported on first use. Any other name is looked
up among the studies, so a plugin's study is ``traitwise.<its name>`` too.
"""

import lazy_loader

_public_name, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if name in __all__ or name.startswith("_"):
        return _public_name(name)
    from importlib import import_module

    return getattr(import_module("traitwise.calls"), name)
