"""The way of a write: commands, the batcher, and recall, decide and commit."""
