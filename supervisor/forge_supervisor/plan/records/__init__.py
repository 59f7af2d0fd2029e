"""Plans written as lists of records, in JSON or YAML."""
