"""What makes an ensemble more than the mean of its members: a radial layer, and their shares."""
