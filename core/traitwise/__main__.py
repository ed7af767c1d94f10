"""``python -m traitwise``."""

import sys

from traitwise.cli import main

sys.exit(main())
