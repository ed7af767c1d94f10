"""Inner loops: when they are compiled, and that this never changes a digit."""

import subprocess
import sys
from unittest import mock

import cloudpickle
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from traitwise import kernel, light_kernel, phylo
from traitwise.jit import LightKernel
from traitwise_methods.comparative.branch_rates import branch_scores
from traitwise_methods.comparative.smoothing import smooth


def add_one(values):
    for at in range(len(values)):
        values[at] += 1


def walks(tree, values, noise):
    found = phylo.contrasts(tree, values)
    return [
        found.values,
        found.variances,
        found.root,
        phylo.sum_up(tree, tree.lengths),
        phylo.sum_down(tree, tree.lengths),
        phylo.distances_from(tree, 0),
        *branch_scores(tree, values),
        *smooth(tree, tree.lengths, values, noise),
    ]


def always(form):
    return mock.patch.object(LightKernel, "__call__", lambda self, *a: getattr(self, form)(*a))


@given(st.integers(0, 999), st.integers(3, 30), st.sampled_from([1, 3, 40]))
def test_light_kernels_give_the_same_digits_in_both_forms(seed, tips, traits):
    rng = np.random.default_rng(seed)
    tree, values = phylo.pure_birth(tips, rng), rng.normal(size=(tips, traits))
    noise = rng.choice([0, 0.3, np.inf], tips)
    with always("function"), np.errstate(all="ignore"):
        plain = walks(tree, values, noise)
    with always("compiled"):
        for compiled, expected in zip(walks(tree, values, noise), plain, strict=True):
            assert_array_equal(compiled, expected)


def test_a_light_kernel_is_compiled_once_its_work_adds_up():
    loop, values, compiled = light_kernel(add_one), np.zeros(10_000), []
    for _ in range(25):
        loop(values)
        compiled.append("compiled" in vars(loop))
    assert not compiled[0] and compiled[-1]
    assert set(values) == {25}


def test_a_compiled_kernel_can_be_sent_to_a_worker():
    loop, values = kernel(add_one), np.zeros(3)
    loop(values)
    cloudpickle.loads(cloudpickle.dumps(loop))(values)
    assert set(values) == {2}


def test_a_kernel_runs_where_nothing_can_be_cached():
    # numba finds no place for the cache of a function without a file, as without a writable folder.
    exec("def double(x): return 2 * x", made := {})
    assert kernel(made["double"])(21) == 42


def test_a_small_tree_does_not_load_numba():
    script = """
import sys
from traitwise import Tree, phylo
phylo.contrasts(Tree([-1, 0, 0], [0, 1, 1], ["a", "b"]), [1, 2])
sys.exit("numba" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
