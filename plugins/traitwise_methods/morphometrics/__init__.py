"""Landmarks: superimposition, and the statistics of shape.

Arrays of coordinates are specimens × landmarks × dimensions.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
