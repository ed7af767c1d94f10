"""``python -m traitwise``."""

import sys

from traitwise.cli import program

sys.exit(program())
