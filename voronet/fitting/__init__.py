"""From a raw table to the best model found. `api.fit` is the pipeline."""
