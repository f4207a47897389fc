"""The release ledger and the served archive."""
