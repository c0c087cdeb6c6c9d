"""Bayesian regularisation (MacKay 1992): priors, the posterior of the weights, and the evidence."""
