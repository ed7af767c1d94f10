"""Running folds: on cores or a cluster, with progress, and resuming after an interruption."""
