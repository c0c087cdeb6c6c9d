"""How far to trust a prediction: intervals and calibrated probabilities."""
