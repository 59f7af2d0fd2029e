"""What a browser shows: pure functions from the API's data to HTML."""

from forge_supervisor.views.pages.rendering import STATIC
from forge_supervisor.views.pages.served import (
    Frame,
    Notice,
    Refusal,
    error,
    first_to_review,
    needs,
    now,
    review,
    tasks,
)

__all__ = [
    "STATIC",
    "Frame",
    "Notice",
    "Refusal",
    "error",
    "first_to_review",
    "needs",
    "now",
    "review",
    "tasks",
]
