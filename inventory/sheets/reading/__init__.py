"""What a file says, read in a process of its own, and before the store is asked."""
