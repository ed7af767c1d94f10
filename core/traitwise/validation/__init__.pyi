from .metrics import scores as scores
from .folds import run_folds as run_folds
