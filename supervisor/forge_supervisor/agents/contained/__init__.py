"""An agent under bubblewrap: what it is shown, how its login is kept, and how its files are read back."""
