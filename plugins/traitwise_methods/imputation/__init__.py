"""From a model's completion of a table to what is reported: estimates, intervals and draws.

The steps of ``traitwise.predict`` that follow the fitting. Each takes a `Training` table.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
