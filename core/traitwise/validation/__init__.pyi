from .calibration import COVERAGE as COVERAGE
from .calibration import Calibration as Calibration
from .folds import run_folds as run_folds
from .metrics import scores as scores
