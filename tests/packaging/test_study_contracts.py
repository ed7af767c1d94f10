import pytest

from tests.support.project import STUDIES
from traitwise.testing import assert_contract


@pytest.mark.parametrize("study", [study.name for study in STUDIES])
def test_a_study_keeps_its_contract(study):
    assert_contract("study", study)
