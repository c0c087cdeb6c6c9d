"""The compiled passes over a table: losses, derivatives and gradient descent."""
