"""Networks, their likelihoods, the posterior of their weights, and the gradient methods."""
