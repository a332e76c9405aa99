"""Small threshold networks by distillation and pruning. `api` is the pipeline."""
