"""How a hook or a plugin, running inside an agent, reaches its session's monitor."""
