"""What can be said of a plan before it runs."""
