"""Markov processes on a tree, shared by the character models and the rate estimators."""
