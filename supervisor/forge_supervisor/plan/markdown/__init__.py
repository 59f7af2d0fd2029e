"""Plans written in markdown."""
