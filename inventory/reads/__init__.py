"""Reading stock: from Redis where it can vouch for it, and otherwise from the ledger."""
