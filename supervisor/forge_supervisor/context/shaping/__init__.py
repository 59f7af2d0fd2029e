"""The processors that shape a tool result before the model sees it, and the choice of which run."""
