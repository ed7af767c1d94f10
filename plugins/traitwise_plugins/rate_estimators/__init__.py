"""Estimators of how the rate of change varies over a tree."""

from traitwise import Component, hookimpl


@hookimpl
def traitwise_rate_estimators() -> list[Component]:
    return [
        Component(
            "adaptive",
            "Averages over clade shifts, trends in time and branch-to-branch variation.",
            "traitwise_methods.markov:Adaptive",
            "Green PJ (1995). Reversible jump Markov chain Monte Carlo computation and Bayesian "
            "model determination. Biometrika 82:711–732.",
        ),
        Component(
            "pnhpp",
            "Smooths mapped changes along each lineage with a kernel that looks only back.",
            "traitwise_methods.markov:Pnhpp",
            "Porto DS, Uyeda J, Mikó I, Tarasov S (2024). ontophylo: reconstructing the "
            "evolutionary dynamics of phenomes using new ontology-informed phylogenetic methods. "
            "Methods in Ecology and Evolution 15:290–300.",
        ),
    ]
