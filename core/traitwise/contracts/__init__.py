"""What each role's factory must return, as protocols."""

from traitwise.contracts.evolution import *  # noqa: F403
from traitwise.contracts.files import *  # noqa: F403
from traitwise.contracts.kinds import *  # noqa: F403
from traitwise.contracts.morphometrics import *  # noqa: F403
from traitwise.contracts.phenome import *  # noqa: F403
from traitwise.contracts.prediction import *  # noqa: F403
from traitwise.contracts.running import *  # noqa: F403
