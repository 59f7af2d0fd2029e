import functools
import json
import re

import jsonschema
import pytest
import yaml

from forge_supervisor import config
from forge_supervisor.cli import app
from forge_supervisor.config import sources
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = [
    block for page in PAGES for block in re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL)
]


def test_the_settings_page_has_every_key_with_its_default(tmp_path):
    rows = dict(
        re.findall(r"^\| `([\w.]+)` \| (?:`(.*?)` )?\|", (ROOT / "docs/settings.md").read_text(), re.M)
    )
    assert sorted(rows) == sorted(sources.keys())
    defaults = config.Settings()
    documented = config.load(
        tmp_path, {}, {key: yaml.safe_load(text) for key, text in rows.items() if text}
    ).settings
    assert documented == defaults
    assert [
        key
        for key, text in rows.items()
        if not text and functools.reduce(getattr, key.split("."), defaults) is not None
    ] == []


def test_every_example_config_loads_and_fits_the_schema(box):
    schema = json.loads(box.forge("schema").stdout)
    assert len(EXAMPLES) > 5
    for example in EXAMPLES:
        box.write(".forge/config.yaml", example)
        config.load(box.root, {})
        jsonschema.validate(yaml.safe_load(example), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"session": {"celing": 1}}, schema)


def test_every_link_leads_somewhere_and_every_command_is_listed():
    links = [
        (page, target)
        for page in PAGES
        for target in re.findall(r"\]\(([^)#:]+)[#)]", re.sub("`[^`\n]*`", "", page.read_text()))
    ]
    assert [target for page, target in links if not (page.parent / target).exists()] == []
    listed = (ROOT / "docs/commands.md").read_text()
    assert [
        name for command in app.registered_commands if f"`{(name := command.callback.__name__)}" not in listed
    ] == []


def test_the_agents_page_agrees_with_the_adapters(box):
    page = (ROOT / "docs/agents.md").read_text()
    for row in box.json("limits"):
        cells = " | ".join(
            "yes" if row[name] else "-" for name in ("usage", "trim", "warn", "halt", "sandbox")
        )
        assert re.search(rf"^\| `{row['agent']}` \|[^|]*\| {cells} \| {row['enforcement']} \|", page, re.M)
