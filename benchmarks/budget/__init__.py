"""The peers and the chips of the budget suite."""
