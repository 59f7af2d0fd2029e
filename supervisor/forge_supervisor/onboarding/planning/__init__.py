"""`plan`: read-only sessions turn an idea, or a document, into epics and tasks."""
