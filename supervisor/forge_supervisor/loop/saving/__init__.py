"""Saving unfinished work, and going on with it after a stop or a crash."""
