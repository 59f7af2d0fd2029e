"""What other packages could import from the first release. python_names.txt lists it, as it was then."""

import importlib
import inspect
import re
from pathlib import Path

import pytest

from tests.support import ONE_TASK

# A name and its signature, then its public members, indented.
LISTED = re.findall(
    r"^(\S+?)\((.*)\)\n((?: .*\n)*)", Path(__file__).with_name("python_names.txt").read_text(), re.M
)
PACKAGE = """
from dataclasses import replace

from forge_supervisor.agents.adapter import Adapter, Capabilities, Launch
from forge_supervisor.agents.monitor import Monitor
from forge_supervisor.agents.prices import CallUsage
from forge_supervisor.context.markers import promise_in
from forge_supervisor.context.pipeline import Processor
from forge_supervisor.process import Child, Excerpt
from forge_supervisor.text import printable

class Theirs(Adapter):
    program = "sh"
    capabilities = Capabilities(usage=True, trim=True, warn=False, halt=False, cost=True)

    def launch(self):
        return Launch([*self.command, "-c", "read -r go; touch $NAME; echo '<promise>TASK COMPLETE</promise>'"], {"NAME": "made"})

    async def drive(self, child: Child, monitor: Monitor):
        monitor.tally.model = "theirs-1"
        monitor.call_started(CallUsage(monitor.meter.projected + 100, cache_read=10))
        monitor.call_finished(7)
        assert monitor.guard.allowance() > 0 and monitor.results.relative("./made") == "made"
        shaped = await monitor.shape(replace(monitor.result_for("1"), text="quiet"))
        assert shaped.text == "QUIET" and not monitor.gate().halt
        child.pipes.write(b"go\\n")
        output = Excerpt(1000)
        while chunk := await child.pipes.stdout.read(1000):
            monitor.clock.touch()
            output.add(chunk)
        assert promise_in(printable(output.text()))
        monitor.tally.reported_cost = 0.25
        monitor.said(output.text())
        monitor.finished(output.text())

LOUD = Processor("loud", live=lambda message, scope: replace(message, text=message.text.upper()))
"""


def assert_takes(function, released):
    """It has the same parameters in the same order, and any new one is optional."""
    now = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    by_position, _, by_name = released.partition("*, ")
    old = re.findall(r"(\w+)(?:=([^,]+))?", by_position)
    assert [p.name for p in now if p.kind is p.POSITIONAL_OR_KEYWORD][: len(old)] == [name for name, _ in old]
    defaults = dict(old + re.findall(r"(\w+)(?:=([^,]+))?", by_name))
    assert defaults.keys() <= {p.name for p in now}
    for parameter in now:
        if parameter.name not in defaults:
            assert parameter.default is not parameter.empty
        elif defaults[parameter.name]:
            assert str(parameter.default) == defaults[parameter.name]


@pytest.mark.parametrize(("name", "signature", "members"), LISTED, ids=[entry[0] for entry in LISTED])
def test_a_released_name_keeps_its_members_and_signatures(name, signature, members):
    module, _, attribute = name.rpartition(".")
    found = getattr(importlib.import_module(f"forge_supervisor.{module}"), attribute)
    assert_takes(found, signature)
    for method, parameters in re.findall(r"(\w+)\((.*)\)", members):
        assert_takes(getattr(found, method), parameters)
    assigned = re.findall(r"self\.(\w+)(?:: .+)? = ", inspect.getsource(found))
    present = {*dir(found), *inspect.get_annotations(found), *assigned}
    assert set(re.findall(r"^ +(\w+)$", members, re.M)) <= present


def test_an_adapter_and_a_processor_written_for_the_release_still_run(box):
    entry_points = "[forge_supervisor.adapters]\ntheirs = theirs:Theirs\n[forge_supervisor.processors]\nloud = theirs:LOUD\n"
    box.write("../site/theirs.py", PACKAGE)
    box.write("../site/theirs-1.dist-info/METADATA", "Name: theirs\nVersion: 1\n")
    box.write("../site/theirs-1.dist-info/entry_points.txt", entry_points)
    box.env["PYTHONPATH"] = str(box.outside / "site")
    box.setup(ONE_TASK, attempts=1).forge("run", "--agent", "theirs")
    assert box.committed() == ["made", "progress.md"]
    assert [event["output_tokens"] for event in box.events("usage")] == [7]
    assert box.events("session_ended")[0]["cost"] == 0.25
