"""`init`, `doctor` and `demo`."""
