"""What a person can have done. `requests` says what, `handlers` how, and `client` and `offline` where."""
