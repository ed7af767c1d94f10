"""How tables and fitted models become JSON and raw arrays, and come back without running code."""
