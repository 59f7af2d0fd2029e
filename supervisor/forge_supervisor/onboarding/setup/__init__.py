"""The parts of `init`: choosing a plan, guessing the checks, and writing the config."""
