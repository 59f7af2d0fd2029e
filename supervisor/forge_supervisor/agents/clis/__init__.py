"""One adapter for each agent CLI, and one for any program."""
