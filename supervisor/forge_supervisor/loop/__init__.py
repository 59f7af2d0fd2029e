"""Choosing tasks, and driving each through its table. Start at `driver.drive`."""
