"""The supervisor's side: sending orders, following them and cleaning up."""
