from .branch_rates import branch_scores as branch_scores
from .branch_rates import with_fitted_rates as with_fitted_rates
from .evolution import Brownian as Brownian
from .evolution import OrnsteinUhlenbeck as OrnsteinUhlenbeck
from .evolution import PagelLambda as PagelLambda
from .phylogenetic_signal import Signal as Signal
from .phylogenetic_signal import blomberg_k as blomberg_k
from .phylogenetic_signal import signal as signal
