"""The published studies, each with its own settings."""
