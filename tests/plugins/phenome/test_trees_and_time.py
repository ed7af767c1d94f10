import numpy as np
import pandas as pd
import pytest
from lxml import etree

import traitwise
from traitwise import InputError, Tree, Trees
from traitwise_methods import markov
from traitwise_plugins.readers.characters.table import CharacterTableReader

UNIT, MATRIX = markov.simulate(tips=16, characters=12, rate=0.7)
TREE = UNIT.with_lengths(40 * UNIT.lengths)


def phenome(matrix=MATRIX, tree=TREE, **given):
    usual = {"estimator": "adaptive(sweeps=100)", "model": "er", "maps": 20, "jobs": 1}
    return traitwise.phenome(matrix, tree, **usual | given)


def texts(path):
    return "".join(path.read_text().split())


@pytest.mark.parametrize("estimator", ["adaptive(sweeps=200)", "pnhpp"])
def test_rates_carry_the_uncertainty_of_the_trees(estimator):
    sample = [TREE.with_lengths(TREE.lengths * factor) for factor in np.geomspace(0.3, 3, 9)]
    one, pooled = (phenome(tree=t, estimator=estimator).regions.iloc[0] for t in (TREE, sample))
    assert pooled.trees == 9
    assert pooled.rate == pytest.approx(one.rate, rel=0.35)
    assert pooled.lower < one.rate / 2.5
    assert pooled.upper > one.rate * 2.5


def test_a_branch_is_pooled_over_the_trees_that_have_its_clade():
    names = list(TREE.tip_names)
    names[0], names[-1] = names[-1], names[0]
    swapped = Tree(TREE.parents, TREE.lengths, names)
    copies = [TREE.with_lengths(TREE.lengths) for _ in range(3)]
    result = phenome(tree=[swapped, *copies, TREE.prune(range(5))])
    shared = traitwise.match_clades(TREE, swapped)[1:] >= 0
    assert result.branch_rates.trees.tolist() == (3 + shared).tolist()
    assert any(
        "lack some of the species: 1" in str(finding) for finding in result.provenance.findings
    )


def test_an_estimator_without_the_shortcut_is_run_on_every_tree():
    class Plain:
        def estimate(self, evidence):
            return markov.Pnhpp(random_state=0).estimate(evidence)

    sample = Trees([TREE.with_lengths(TREE.lengths * factor) for factor in (0.5, 1, 2)])
    reconstruction = markov.reconstruct(MATRIX, sample, "er", maps=20)
    plain, quick = (
        markov.rates(reconstruction, e) for e in (Plain(), markov.Pnhpp(random_state=0))
    )
    assert plain.overall.rate[0] == pytest.approx(quick.overall.rate[0], rel=0.1)


def test_ages_count_back_from_the_youngest_tip_and_bins_are_means_over_lineages(tmp_path):
    result = phenome(youngest=60, bins="stages", estimator="pnhpp", out=tmp_path / "out")
    assert result.time_rates.age_start[0] == pytest.approx(100)
    assert result.branch_rates.age_end.min() == pytest.approx(60)
    assert result.bin_rates.bin.iloc[[0, -1]].tolist() == ["Cenomanian", "Selandian"]
    assert "LateCretaceous" in texts(tmp_path / "out/figures/rates_on_tree.svg")
    whole = phenome(bins=[0, 50], estimator="pnhpp")
    assert whole.bin_rates.rate[0] == pytest.approx(whole.regions.rate[0])


def test_ages_stay_put_when_the_youngest_tips_have_no_characters():
    is_fossil = np.arange(16) % 2 == 0
    lengths = TREE.lengths + 10 * TREE.is_tip
    lengths[TREE.tips[is_fossil]] -= 10
    fossils = MATRIX.loc[np.array(TREE.tip_names)[is_fossil]]
    result = phenome(fossils, TREE.with_lengths(lengths), bins="epochs", estimator="pnhpp")
    assert result.branch_rates.age_end.min() == pytest.approx(10)
    assert result.bin_rates.bin.iloc[-1] == "Miocene"
    assert "are analysed end 10 before it" in str(result.provenance.findings)


@pytest.mark.parametrize("rank", ["periods", "epochs", "stages"])
def test_the_timescale_has_no_gap_and_its_ranks_nest(rank):
    bins = markov.time_bins(rank)
    assert (bins.age_start > bins.age_end).all()
    assert set(bins.age_start[bins.age_start < 540]) <= set(markov.time_bins("stages").age_start)


def test_a_tree_of_fossils_alone_gets_no_periods_until_it_is_dated():
    fossils = TREE.with_lengths(TREE.lengths + TREE.is_tip * np.arange(TREE.n_nodes))
    assert "--youngest" in " ".join(
        map(str, phenome(tree=fossils, estimator="pnhpp").provenance.findings)
    )
    with pytest.raises(InputError, match="age of the youngest tip"):
        phenome(tree=fossils, bins="stages")
    with pytest.raises(InputError, match="outside the tree"):
        phenome(bins="200,100")


def test_an_unconverged_chain_claims_no_shift():
    result = phenome(estimator="adaptive(sweeps=30)")
    said = " ".join(result.verdicts)
    assert "did not converge" in said
    assert "credibly" not in said


def test_near_zero_branches_do_not_set_the_rate_and_are_named():
    states = pd.Series(np.arange(16) // 4 % 2, TREE.tip_names, name="c")
    parents, lengths = TREE.parents.tolist(), TREE.lengths.tolist()
    names, twinned = [""] * TREE.n_nodes, states.copy()
    for at, tip in enumerate(TREE.tips.tolist()):
        names[tip] = name = TREE.tip_names[at]
        if at % 3 == 0:
            parents, lengths = [*parents, tip, tip], [*lengths, 1e-6, 1e-6]
            names, twinned[f"twin{at}"] = [*names, name, f"twin{at}"], 1 - states[name]
    larger = Tree.from_parents(parents, lengths, names)
    plain, found = markov.fit(states[np.arange(16) % 3 > 0], TREE), markov.fit(twinned, larger)
    assert found.rates.iloc[0, 1] == pytest.approx(plain.rates.iloc[0, 1], rel=1e-3)
    assert len(found.conflicts) == 12
    result = phenome(twinned.rename_axis("species").to_frame(), larger, estimator="pnhpp")
    assert "twin3" in " ".join(map(str, result.provenance.findings))


def test_the_rule_for_keeping_is_recognised_said_and_overruled():
    variable = MATRIX.loc[:, MATRIX.nunique() > 1].assign(rare=[1] + [0] * 15)
    found, overruled = phenome(variable), phenome(variable, kept="all")
    assert (found.summary["conditioned_on"], overruled.summary["kept"]) == ("variable", "all")
    assert "only variable characters" in found.verdicts[1]
    assert "pnhpp makes no allowance" in phenome(variable, estimator="pnhpp").verdicts[1]


def test_irreversible_characters_never_go_back(tmp_path):
    types = "begin assumptions; typeset * t = irrev: 1; end;"
    (file := tmp_path / "m.nex").write_text(CharacterTableReader().read(MATRIX).to_text() + types)
    result = phenome(file, irreversible="c2", root="stationary")
    assert result.models.mapped_as[:3].tolist() == ["irreversible", "irreversible", "er"]
    changes = result.branch_changes.query("character in ('c1', 'c2')")
    assert set(zip(changes.before, changes.after, strict=True)) == {("0", "1")}


def test_the_changes_on_a_branch_are_those_of_the_maps():
    clade = int(np.flatnonzero(np.diff(TREE.tip_ranges)[:, 0] == 3)[0])
    first, stop = TREE.tip_ranges[clade]
    wings = ["winged" if first <= tip < stop else "bare" for tip in range(16)]
    matrix = pd.DataFrame({"wings": wings}, pd.Index(TREE.tip_names, name="species"))
    changes = markov.reconstruct(matrix, TREE, "er").changes().by_branch
    likeliest = changes.loc[changes.probability.idxmax()].tolist()[:5]
    assert likeliest == [TREE.tip_names[first], TREE.tip_names[stop - 1], "wings", "bare", "winged"]


def test_the_report_says_which_models_were_mapped_and_draws_what_was_asked(tmp_path):
    result = phenome(model=["er", "ard", "hidden"], draw="c3", out=tmp_path / "out")
    page = " ".join(etree.HTML((tmp_path / "out/report.html").read_text()).itertext())
    for name, count in result.models.mapped_as.value_counts().items():
        assert f"{name} for {count}" in page
    assert "One sampled history of c3" in page
    assert (tmp_path / "out/figures/morphospace_slices.svg").exists()


def test_a_species_is_placed_beside_its_genus():
    names = [f"{genus}us {epithet}lba" for genus in "ABCD" for epithet in "aeio"]
    matrix = pd.concat([MATRIX, MATRIX[:1]]).set_axis(
        pd.Index([*names, "Aus nova"], name="species")
    )
    trees = [Tree(TREE.parents, TREE.lengths * factor, names) for factor in (1, 1.1)]
    tips = phenome(matrix, trees, place_unmatched=True, estimator="pnhpp").tip_rates
    assert tips.trees.tolist() == [2] * 17
