"""Terminal and HTML pictures of the ledger and the live state."""
