"""One live session: the monitor, to which an adapter reports, and its parts."""
