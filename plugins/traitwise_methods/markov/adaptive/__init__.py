"""The adaptive rate estimator: a Bayesian average over the ways in which a rate can vary."""
