"""False positives and power of ``integrate`` in the design of Adams and Felice (2014).

Every data set has its own pure-birth tree, and 6, 8, 10, 16, 20 or 30 traits in turn, in two equal
blocks. ``python -m tests.calibration.integration [DATA SETS]`` prints the tables of
``docs/integrate.md`` and redraws its figure.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from tests.support import integration as simulated
from traitwise import phylo
from traitwise.report import COLOURS, GREY, panels, svg_text, themed

ALPHA = 0.05
TIPS = (16, 32, 64, 128)
TRAITS = (6, 8, 10, 16, 20, 30)
CORRELATIONS = (0, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)
NULLS = {
    "Brownian motion": simulated.under_brownian_motion,
    "5% tip noise": simulated.with_tip_noise,
    "no phylogenetic signal": simulated.without_signal,
    "raw landmarks": simulated.from_raw_landmarks,
    "raw landmarks, `--align joint`": partial(simulated.from_raw_landmarks, joint=True),
    "varying branch rates": simulated.with_varying_rates,
    "shared allometry, `--allometry`": simulated.with_allometry,
}
#: Resamples for the power curves and for geomorph's test; the default's false positives get 999.
QUICK = 199
FIGURE = Path(__file__).parents[2] / "docs" / "figures" / "integrate-power.svg"


def rejections(simulate, tips, count, seed, permutations):
    """Data sets by (ours, geomorph's): whether the test rejected."""
    rng, found = np.random.default_rng([seed, tips]), []
    for number in range(count):
        tree = phylo.pure_birth(tips, rng)
        sample = simulate(tree, TRAITS[number % len(TRAITS)], rng)
        found.append([simulated.p_value(sample, tree, rng, permutations=permutations)])
        # geomorph's test has no way to remove allometry.
        if sample["log_sizes"] is None:
            found[-1].append(simulated.geomorph_p_value(sample, tree, rng, QUICK))
    return np.array(found) <= ALPHA


def correlated(tree, traits, rng, correlation):
    return simulated.halves(tree, simulated.brownian(tree, traits, rng, correlation))


def print_header(title):
    print(f"\n| {title} | {' | '.join(f'{tips} tips' for tips in TIPS)} |")
    print("| --- |" + " --: |" * len(TIPS))


def print_row(label, by_tips):
    form = "{:.1f} ({:.1f})" if by_tips[0].shape[1] == 2 else "{:.1f}"
    cells = [form.format(*100 * found.mean(axis=0)) for found in by_tips]
    print(f"| {label} | {' | '.join(cells)} |", flush=True)


def draw(power):
    """A curve for the fewest, a middling and the most traits."""
    with themed():
        figure, axes = panels(len(TIPS), columns=len(TIPS), height=2.5)
        for place, panel in enumerate(axes):
            panel.axhline(ALPHA, color=GREY, linewidth=0.6)
            for colour, turn in zip(COLOURS, (0, 3, 5), strict=False):
                rates = np.array([row[place][turn :: len(TRAITS)].mean(axis=0) for row in power])
                panel.plot(CORRELATIONS, rates[:, 0], color=colour, label=f"{TRAITS[turn]} traits")
                panel.plot(CORRELATIONS, rates[:, 1], ":", color=colour)
            panel.set(title=f"{TIPS[place]} tips", xlabel="Covariance", ylim=(0, 1.02))
        axes[0].set_ylabel("Share rejected (simulated)")
        axes[-1].plot([], [], ":", color=GREY, label="geomorph's test")
        axes[-1].legend(loc="center right", fontsize=8)
        FIGURE.parent.mkdir(exist_ok=True)
        FIGURE.write_text(svg_text(figure), encoding="utf-8")


def main(count):
    print_header("true null")
    nulls = []
    for seed, (label, simulate) in enumerate(NULLS.items(), 100):
        nulls.append([rejections(simulate, tips, count, seed, 999) for tips in TIPS])
        print_row(label, nulls[-1])
    print_header("covariance")
    power = nulls[:1]
    for seed, correlation in enumerate(CORRELATIONS[1:], 200):
        simulate = partial(correlated, correlation=correlation)
        power.append([rejections(simulate, tips, count, seed, QUICK) for tips in TIPS])
        print_row(correlation, power[-1])
    draw(power)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(int(sys.argv[1]) if sys.argv[1:] else 2000)
