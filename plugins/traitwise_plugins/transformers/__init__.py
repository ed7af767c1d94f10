"""Transformers of landmarks and of predictors."""
