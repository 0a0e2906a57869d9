"""Background work. Every task is safe to run in every process, and none needs a leader."""
