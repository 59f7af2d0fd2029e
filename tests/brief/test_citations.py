import pytest

from forge_supervisor.brief import citations


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("_Requirements: 1.2, 3.10_", "requirement 1.2, requirement 3.10"),
        ("**Validates: Requirements 2.1-2.3**", "requirement 2.1, requirement 2.2, requirement 2.3"),
        ("Req. none, but req 4 and 6", "requirement 4, requirement 6"),
        ("(AC: #1, #3)", "ac 1, ac 3"),
        ("(AC2, AC-4)", "ac 2, ac 4"),
        ("[US1] per FR-003/005", "us 1, fr 3, fr 5"),
        ("FR-001 through FR-003, SC-002", "fr 1, fr 2, fr 3, sc 2"),
        ("REQ-AUTH-07 and ADR 0012", "req-auth 7, adr 12"),
        ("see §4.2", " 4.2"),
        ("https://example.org/FR-001", ""),
    ],
)
def test_ids_are_read_in_each_style(text, wanted):
    assert ", ".join(" ".join(each) for each in citations.ids(text)) == wanted


@pytest.mark.parametrize(
    ("text", "name", "anchor", "lines"),
    [
        ("See [the rules](../my%20rules.md#late-fees).", "../my rules.md", "late-fees", None),
        ("[Source: docs/design.md#storage]", "docs/design.md", "storage", None),
        ("Mend `shop/__init__.py:10-20`", "shop/__init__.py", "", (10, 20)),
        ("Mend shop/cart.go (lines 5 to 9)", "shop/cart.go", "", (5, 9)),
        ("Mend [it](cart.ts#L7-L8)", "cart.ts", "", (7, 8)),
        ("Edit app/[id]/page.tsx.", "app/[id]/page.tsx", "", None),
        ("Edit src/app/(shop)/page.tsx", "src/app/(shop)/page.tsx", "", None),
        ("Follow _design.md_", "design.md", "", None),
        ("Edit _config.yml", "_config.yml", "", None),
        ("Follow [[Billing#Refunds]]", "Billing.md", "Refunds", None),
    ],
)
def test_references_are_read_in_each_style(text, name, anchor, lines):
    found = citations.references(text)[0]
    assert (found.name, found.anchor, found.lines) == (name, anchor, lines)
