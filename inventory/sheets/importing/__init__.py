"""What is done about it: a plan, its chunks, and what became of each row."""
