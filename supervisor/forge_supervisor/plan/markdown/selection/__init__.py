"""Which of the marks are tasks, how they nest, and what state each is in."""
