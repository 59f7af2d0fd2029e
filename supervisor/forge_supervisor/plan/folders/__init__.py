"""Plans that are several files, or that belong to another program: Backlog.md, GSD and beads."""
