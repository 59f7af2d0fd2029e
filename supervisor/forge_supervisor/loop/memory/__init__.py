"""The decisions, lessons and standing instructions that briefs carry. Start at `entries.current`."""
