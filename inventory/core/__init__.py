"""Where the engine and the ledger meet: the write path, reads and verification."""
