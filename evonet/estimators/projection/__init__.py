"""Projection: a short network learns from a better model, on more rows than were measured.

That model is the *reference*. It predicts well, but it holds the rows and has no formula, so it is
dropped once a network has been fitted to its predictions (Piironen and Vehtari 2017).
"""
