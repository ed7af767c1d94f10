from .filling import fill_by_symmetry as fill_by_symmetry
from .significance import NullDistribution as NullDistribution
