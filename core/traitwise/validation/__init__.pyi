from .calibration import COVERAGE as COVERAGE
from .calibration import Calibration as Calibration
from .metrics import scores as scores
from .runner import run_folds as run_folds
