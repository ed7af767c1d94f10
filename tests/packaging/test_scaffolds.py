import pytest

from traitwise.scaffold import STARTERS


@pytest.mark.parametrize("role", STARTERS)
def test_a_scaffold_installs_passes_its_tests_and_runs_in_a_study(shell, role):
    printed = shell(f"traitwise plugins new starter --role {role}")
    install, check, *trial = (line for line in printed.splitlines() if line.startswith("  "))
    shell(install)
    assert "2 passed" in shell("pytest starter")
    assert "keeps its contract" in shell(check)
    assert "traitwise-starter" in shell(f"traitwise plugins list {STARTERS[role].role}")
    if role == "reader":
        assert "2 species" in shell(*trial)
        return
    demo, run = trial
    shell(demo)
    shell(f"{run} --out mine")
    assert "starter" in shell("cat mine/*.csv mine/summary.json").replace("starter-demo", "")
    assert "failed" not in shell("cat mine/*.csv")
