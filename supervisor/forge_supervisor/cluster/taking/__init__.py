"""A worker's side: taking orders and carrying them out."""
