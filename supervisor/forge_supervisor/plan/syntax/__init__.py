"""What markdown plans and their readers share: headings, fences, fields and commands."""
