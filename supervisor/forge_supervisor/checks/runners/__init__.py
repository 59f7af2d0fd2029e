"""What a check really runs, before a change and after it."""
