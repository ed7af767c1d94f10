from .metrics import scores as scores
from .runner import run_folds as run_folds
