import pytest

from forge_supervisor.context.outline import outline, symbols
from forge_supervisor.context.tokens import Counter

SOURCES = {
    "a.py": (
        "LIMIT = 3\n@final\nclass Cart:\n    def add(self):\n        inner = 1\n        def helper(): ...\n",
        "LIMIT 1\nCart 2-6\n add() 4-6",
    ),
    "a.ts": (
        "export interface Item {\n  id: string\n}\nexport const total = (a: Item) => {\n  const x = 1\n}\nclass Cart {\n  add() {}\n}\ntype Id = string\n",
        "Item 1-3\ntotal() 4-6\nCart 7-9\n add() 8\nId 10",
    ),
    "a.test.js": (
        "describe('cart', () => {\n  it('adds', () => {\n    const a = 1\n  })\n})\n",
        "'cart' 1-5\n 'adds' 2-4",
    ),
    "a.tsx": ("export default function Page() {\n  return <p/>\n}\n", "Page() 1-3"),
    "a.go": ("package a\ntype Cart struct {\n}\nfunc (c *Cart) Add() {\n}\n", "Cart 2-3\nAdd() 4-5"),
    "a.rs": ("struct Cart;\nimpl Cart {\n    fn add(&self) {}\n}\n", "Cart 1\nCart 2-4\n add() 3"),
    "A.java": ("class Cart {\n  Cart() {}\n  void add() {}\n}\n", "Cart 1-4\n Cart() 2\n add() 3"),
    "a.kt": ("class Cart {\n  fun add() {}\n}\n", "Cart 1-3\n add() 2"),
    "a.swift": ("struct Cart {\n  func add() {}\n}\n", "Cart 1-3\n add() 2"),
    "a.cs": ("class Cart {\n  void Add() {}\n}\n", "Cart 1-3\n Add() 2"),
    "a.c": ("struct cart { int n; };\nstruct cart one;\nchar *add(int n) {\n}\n", "cart 1\nadd() 3-4"),
    "a.rb": (
        "module Shop\n  class Cart\n    def add\n    end\n  end\nend\n",
        "Shop 1-6\n Cart 2-5\n  add() 3-4",
    ),
    "a.php": ("<?php\nclass Cart {\n  function add() {}\n}\n", "Cart 2-4\n add() 3"),
    "a.sh": ("add() {\n  :\n}\n", "add() 1-3"),
    "a.md": ("# Shop\n## Cart\n```\n# no heading\n```\n## Till\ntext\n", "Shop 1-7\n Cart 2-5\n Till 6-7"),
    "a.txt": ("def add(): ...\n", ""),
}


@pytest.mark.parametrize("path", SOURCES)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_an_outline_gives_names_and_lines(path, line_end):
    source, expected = SOURCES[path]
    assert outline(symbols(path, source.replace("\n", line_end)), 1000, Counter()) == expected


def test_inner_symbols_give_way_first_and_then_the_last():
    source = "".join(f"class C{n}:\n    def method(self): ...\n" for n in range(40))
    found, count = symbols("a.py", source), Counter()
    classes = "\n".join(f"C{n} {2 * n + 1}-{2 * n + 2}" for n in range(40))
    assert outline(found, count(classes) + 5, count) == classes
    short = outline(found, 60, count)
    assert short.startswith("C0 1-2\n") and short.endswith(" more)") and count(short) <= 60


def test_a_broken_or_deeply_nested_file_still_has_an_outline():
    source = "def good():\n    pass\nprint(" + "[" * 5000
    assert [symbol.name for symbol in symbols("a.py", source)] == ["good"]
