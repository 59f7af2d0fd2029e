"""Sessions and checks on other machines: Temporal hands out the orders, and a git remote carries the files."""
