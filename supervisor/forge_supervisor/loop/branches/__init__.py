"""Landing on a branch that is not checked out, and pushing. Nothing here knows a Run."""
