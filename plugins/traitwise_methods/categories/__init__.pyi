from .drawing import draw_states as draw_states
from .prediction import StatePrediction as StatePrediction
from .prediction import predict_states as predict_states
from .scores import calibration_curve as calibration_curve
from .scores import confusion as confusion
from .scores import state_scores as state_scores
from .units import belongs_to_species as belongs_to_species
