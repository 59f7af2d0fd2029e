"""Pick, brief, work, check, record: with retries, waits and recovery. `job.py` has the main function."""
