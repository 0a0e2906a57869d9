"""All SQL. The ledger is the authority: no write is answered before it is here."""
