import re
import subprocess
import sys


def test_the_demo_builds_a_working_program_and_shows_each_feature(box):
    box.env |= {"ANTHROPIC_API_KEY": "the-users-own-key", "FORGE_CEILING": "1000"}
    kept = box.outside / "kept"
    said = box.forge("demo", "--keep", str(kept)).stdout
    assert all(
        word in said
        for word in ("SCRIPTED", "Trimmed result", "Wrap-up", "Handoff", "Failed check", "Mended")
    )
    passage, gauges, handoff = said.split("What the model was sent")[1].split("\n\n")[1:4]
    assert "Each request counts once" in passage
    used = [float(number) for number in re.findall(r"\[([\d.]+)K of 14K tokens used\]", gauges)]
    assert used == sorted(used)
    assert used[0] < 12 <= used[-1]
    assert all(
        line in handoff
        for line in ("- Count with collections.Counter.", "def parse_line(line):", "def statuses(lines):")
    )
    assert int(re.search(r"largest had ([\d,]+)", said)[1].replace(",", "")) <= 15_000
    assert "[ ]" not in (kept / "progress.md").read_text()
    program = subprocess.run(
        [sys.executable, "-m", "logstat"], cwd=kept, input=b'"GET /" 200', capture_output=True
    )
    assert program.stdout == b"200 1\n"
    assert not (box.home / ".claude").exists()
