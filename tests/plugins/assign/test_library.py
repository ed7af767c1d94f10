"""The public calls and the study against R on made-up traits, and components under other names."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn.decomposition import PCA

import traitwise
from tests.support.copies import plugin_of_copies
from tests.support.made_up_traits import TRAITS
from traitwise.testing import check
from traitwise_methods import assignment, categories, morphometrics
from traitwise_methods.morphometrics.discriminant import Discriminant, score_evidence
from traitwise_methods.morphometrics.tempering import posteriors
from traitwise_plugins.classifiers.lda import Lda
from traitwise_plugins.studies.assign.demo import simulate

CODES = np.repeat([0, 1], [5, 7])
GROUPS = pd.Series(np.array(["east", "west"])[CODES], TRAITS.index)
REFERENCES = TRAITS + 0.5 * CODES[:, None]
SHELLS, SPECIMENS = simulate(0)
QUICK = {"group": "lineage", "remove": "sex", "folds": 3, "shuffles": 1, "jobs": 1}


def test_errors_posteriors_and_axes_are_those_of_mass():
    fit = Discriminant.for_sweep(morphometrics.Pca().fit_transform(REFERENCES), CODES, 2)
    assert score_evidence(fit.by_k(), CODES, np.array([5, 7]) / 12)[0].tolist() == [
        3,
        2,
        5,
        5,
        5,
        1,
    ]
    scores = morphometrics.Pca(3).fit_transform(REFERENCES)
    shares = posteriors(Discriminant.fit(scores, CODES, 2).left_out(3), np.array([5, 7]))
    assert_allclose(shares[:4, 0], [0.59114638, 0.49527860, 0.01572253, 0.76950248], 1e-6)
    axes, _ = morphometrics.canonical_axes(scores, CODES)
    assert_allclose(abs(axes[:, 0]), [0.695066387, 0.364150845, 0.259617243], 1e-6)


def test_the_library_call_matches_by_label_and_agrees_with_the_study_on_traits():
    found = assignment.assign(REFERENCES, GROUPS[::-1], TRAITS.iloc[:, ::-1])
    unknowns = (TRAITS.add_prefix("new", axis=0), REFERENCES.assign(group=GROUPS))
    study = traitwise.assign(
        pd.concat(unknowns).reset_index(names="id"), individual="id", shuffles=2, jobs=1
    )
    assert_frame_equal(found.assignments.drop(columns="id"), study.assignments.drop(columns="id"))
    validation = assignment.validate(found, shuffles=2)
    assert_frame_equal(validation.held_out, study.held_out)
    assert validation.chance == study.summary["chance_error_rate"]


def test_the_library_call_agrees_with_the_study_on_broken_shells():
    known, about = SPECIMENS["lineage"] != "", SPECIMENS.set_index("id")
    found = assignment.assign(
        SHELLS.take(known), about["lineage"], SHELLS.take(~known), remove={"sex": about["sex"]}
    )
    assert_frame_equal(found.assignments, traitwise.assign(SHELLS, SPECIMENS, **QUICK).assignments)


def test_typicality_of_one_trait_is_the_f_test_of_a_new_member():
    assert morphometrics.typicality(TRAITS[["u"]], GROUPS, [[3]]) == pytest.approx(0.0105193903)


def test_the_interval_and_the_sign_test_are_those_of_binom_test():
    assert_allclose(categories.error_interval(np.arange(20) < 3), [0.032070937, 0.378926827])
    wrong = np.arange(9) < 2
    assert categories.sign_test(1.0 * wrong, 1.0 * ~wrong) == pytest.approx(0.1796875)


@pytest.mark.parametrize("classifier", ["lda", "shrinkage-lda", "knn"])
def test_components_under_other_names_give_the_same_results(tmp_path, classifier):
    steps = {"fill": "fill-landmarks", "superimpose": "procrustes", "size_correction": "burnaby"}
    steps |= {"removal": "remove-effect", "reduction": "pca"}
    plugin = plugin_of_copies(tmp_path, classifier=[classifier], transformer=steps.values())
    copies = {key: f"{name}-copy" for key, name in (steps | {"classifier": classifier}).items()}
    usual = traitwise.assign(SHELLS, SPECIMENS, classifier=classifier, **QUICK)
    renamed = traitwise.assign(SHELLS, SPECIMENS, plugin=plugin, **copies, **QUICK)
    for table in ("assignments", "held_out", "error_by_components"):
        assert_frame_equal(renamed.tables[table], usual.tables[table], check_exact=True)
    assert renamed.summary["chance_error_rate"] == usual.summary["chance_error_rate"]


def test_swapped_steps_are_used_and_saved_with_the_model(tmp_path):
    steps = {"reduction": PCA(4), "size_correction": "size-residuals", "allometry": "on"}
    result = traitwise.assign(SHELLS, SPECIMENS, out=tmp_path, **steps, **QUICK)
    assert result.error_by_components["components"].max() == 4
    applied = traitwise.apply(tmp_path, SHELLS.take(range(53, 67)))
    assert_frame_equal(applied.assignments, result.assignments)
    with pytest.raises(traitwise.InputError, match=r"pca does not declare.*--size-correction"):
        traitwise.assign(SHELLS, SPECIMENS, size_correction="pca", **QUICK)


class Resubstituting(Lda):
    """Its sweep scores each row by a fit that has seen it."""

    def sweep(self, X, groups, count, contrasts):
        self.fit_, self.rows, self.groups = Discriminant.fit(X, groups, count), X, groups
        self.probabilities = self.fit_.probabilities
        return self

    def by_k(self):
        for k in range(self.rows.shape[1]):
            yield self.fit_.evidence(self.rows, k + 1).T[:, None]


def test_a_sweep_that_does_not_leave_out_breaks_its_contract():
    assert [v.rule for v in check("classifier", Resubstituting()) if not v.passed] == [
        "leave-one-out sweep"
    ]
