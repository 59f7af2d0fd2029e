"""What is done at each stage of a task. A step acts, and records what came of it as facts."""
