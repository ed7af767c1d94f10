"""The default model: the mixed model, made robust, and corrected by a forest and a ridge."""
