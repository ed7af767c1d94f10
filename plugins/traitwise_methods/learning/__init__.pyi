from .forest import ExtraTrees as ExtraTrees
from .forest import RandomForest as RandomForest
