"""The searches, which put passes and gradient descent together."""
