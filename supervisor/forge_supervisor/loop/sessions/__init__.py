"""Holding a session: its agent, its brief, and the ticks that it may not make."""
