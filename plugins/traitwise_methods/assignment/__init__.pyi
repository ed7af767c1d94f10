from .protocol import assign as assign
from .unknowns import Assignment as Assignment
from .validation import Validation as Validation
from .validation import validate as validate
