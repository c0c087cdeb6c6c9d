"""What is written for others to read: the model file, the exports and the report."""
