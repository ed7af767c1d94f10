"""Discrete characters on a tree: Markov models, ancestral states, histories and rates."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
