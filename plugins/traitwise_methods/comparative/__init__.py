"""Continuous traits on a tree: signal, regression, ancestors and the mixed model."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
