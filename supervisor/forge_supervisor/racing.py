"""Doing one thing unless another happens first."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")


async def race(work: Coroutine[Any, Any, T], interruption: Coroutine[Any, Any, object]) -> asyncio.Task[T]:
    """Returns the work once it has ended and cleaned up. It is `cancelled()` if the interruption came first."""
    working, watching = asyncio.create_task(work), asyncio.create_task(interruption)
    try:
        await asyncio.wait({working, watching}, return_when=asyncio.FIRST_COMPLETED)
    finally:
        watching.cancel()
        working.cancel()
        await asyncio.wait({working, watching})
    if not watching.cancelled():
        watching.result()
    return working
