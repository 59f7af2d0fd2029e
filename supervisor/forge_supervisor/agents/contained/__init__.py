"""An agent under bubblewrap: what it is shown, and how its login is kept."""
