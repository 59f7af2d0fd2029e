"""Stay up: watch, schedule, service files, metrics, alerts."""
