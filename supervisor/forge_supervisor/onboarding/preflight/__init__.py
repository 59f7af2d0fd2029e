"""`preflight`: what the night will do, said before it begins. Start at `outlook.look_ahead`."""
