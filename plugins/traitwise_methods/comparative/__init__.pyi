from .branch_rates import with_fitted_rates as with_fitted_rates
