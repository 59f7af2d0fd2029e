"""What the API gives the pages, for one night's work on a small shop."""

from forge_supervisor.store.standing import FOR_A_PERSON

PATCH = '''@@ -1,3 +1,10 @@
 from decimal import Decimal
+from shop.coupons import Coupon
-def total(lines):
-    return sum(line.price * line.count for line in lines)
+def total(lines, coupon: Coupon | None = None) -> Decimal:
+    """What the customer pays.
+    A coupon never takes it below zero."""
+    gross = sum(line.price * line.count for line in lines)
+    if coupon is None or coupon.expired():
+        return gross
+    # Round once, at the end.
+    return max(Decimal("0.00"), round(gross * (1 - coupon.share), 2))
'''


def change(path="shop/cart.py", patch=PATCH, **more):
    return {"path": path, "added": 9, "removed": 2, "patch": patch, "notice": None} | more


def session(**more):
    return {
        "id": 7, "kind": "work", "agent": "claude", "started": "2026-03-02T02:10:00+00:00", "seconds": 94,
        "outcome": "complete", "detail": None, "tokens": 9100, "spend": 61000, "calls": 6,
        "curve": [1200, 2900, 5100, 5600, 8300, 9100], "warning": 12000, "critical": 14000, "ceiling": 15000,
        "halted_at": None, "cost": 0.12, "cost_estimated": False, "trims": [], "handoff": None,
        "worker": None, "queued": False,
    } | more  # fmt: skip


def task(name="2.3", **more):
    handed_off = session(
        id=6,
        outcome="finished",
        tokens=12600,
        curve=[1100, 3900, 6400, 7000, 10800, 12600],
        trims=[{"processor": "large_read", "tokens": 8200, "what": "shop/orders.py", "call": 2}],
        handoff="It reached 12,000 tokens and was told to wrap up.",
    )
    return {
        "id": name, "title": "Apply coupons at the checkout", "commit": "9f2c41ab" * 5, "state": "done",
        "summary": "The cart's total now takes a coupon. An expired one is ignored, and a total is never negative.",
        "decisions": ["Round once, after the discount.", "One coupon an order."], "flags": [],
        "risks": [{"kind": "changed_tests", "text": "changed tests"}, {"kind": "decisions", "text": "2 decisions"}],
        "seen": False, "files": [change()], "cost": 0.31, "plan": "progress.md", "epic": "2", "notice": None,
        "lessons": [], "reason": None, "question": None, "command": None, "progress": [], "attempts": [],
        "checks": [{"command": "pytest -q tests/test_cart.py", "passed": True, "status": "passed", "output": ""}],
        "sessions": [handed_off, session()], "spend": 148200, "cost_estimated": False, "diff": [change()],
    } | more  # fmt: skip


def need(kind="question", name="3.1", **more):
    text = {
        "question": "Should a refund go back to the card, or become store credit?\nThe plan says both.",
        "blocked": "Three attempts failed: `pytest -q` ended with exit 1.",
        "step": FOR_A_PERSON,
        "flag": "contradiction: It kept prices in cents, and later as decimals.",
    }[kind]
    return {"kind": kind, "id": name, "title": "Refund an order", "text": text, "command": "retry"} | more


def running(**more):
    return {
        "session": 41, "task": "3.2", "title": "Email a receipt", "kind": "work", "agent": "claude", "tokens": 9400,
        "warning": 12000, "critical": 14000, "ceiling": 15000, "calls": 7, "doing": "Edit shop/mail.py",
        "words": "The template exists, so I only need to send it after payment.",
        "steps": ["Read shop/orders.py", "Grep send_mail", "Read shop/mail.py", "Edit shop/mail.py"],
        "worker": None, "queued": False,
    } | more  # fmt: skip


def status(**more):
    check = {
        "task": "3.3", "title": "List past orders", "kind": "check", "command": "pytest -q", "worker": None,
        "started": "2026-03-02T02:10:00+00:00", "lines": ["tests/test_cart.py ........", "tests/test_orders.py ..."],
    }  # fmt: skip
    return {
        "paused": False, "running": True, "pid": 1, "plan": "progress.md", "plan_problem": None,
        "tasks": {"done": 20, "open": 9, "blocked": 2, "skipped": 1}, "epic": None, "next": None,
        "blocked": [{"id": "3.1"}], "flagged": [{"id": "2.3"}], "sessions": [running()], "checks": [check],
        "in_hand": [{"task": "3.2", "title": "Email a receipt", "stage": "working"}], "waiting": None,
        "spend": {"tokens": 2840000, "cost": 8.42, "cost_today": 3.1},
        "caps": {"tokens": None, "cost": 10, "cost_today": 20},
    } | more  # fmt: skip
