"""Token counts, the transcript, trimming, handoffs and prompts."""
