from .folds import run_folds as run_folds
from .metrics import scores as scores
