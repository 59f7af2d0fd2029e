"""Launch an agent CLI, turn its stream into our events, wire its hook to the guard, own its process tree."""
