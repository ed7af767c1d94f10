"""Each role's contract, as checks that a plugin's own tests can run.

A test needs one line: ``assert_contract("regressor", "my-model")``.
"""

from traitwise.testing.checking import assert_contract, check
from traitwise.testing.rules import Verdict
from traitwise.testing.samples import Sample, sample

__all__ = ["Sample", "Verdict", "assert_contract", "check", "sample"]
