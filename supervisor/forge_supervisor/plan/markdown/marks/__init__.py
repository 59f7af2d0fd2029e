"""What marks work in a file: boxes, headings, statuses, tables and tracking lists."""
