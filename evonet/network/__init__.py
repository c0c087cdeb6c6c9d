"""The network, its genome, and its error on a table."""
