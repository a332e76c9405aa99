"""Gradient descent on the planes of a network whose thresholds are softened."""
