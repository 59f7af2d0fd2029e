import errno
import os

import pytest

from forge_supervisor.errors import PlanError
from forge_supervisor.plan import MAX_BYTES, check_writable, load, save, tick


def test_what_is_not_a_readable_plan_is_refused(tmp_path, write):
    os.truncate(write("huge.md", ""), MAX_BYTES + 1)
    os.mkfifo(tmp_path / "pipe.md")
    for name, complaint in {"huge.md": "10 MB", "pipe.md": "not a file", "gone.md": "does not exist"}.items():
        with pytest.raises(PlanError, match=complaint):
            load(tmp_path / name, tmp_path)


def test_saving_keeps_the_symlink_and_the_permissions(tmp_path, write):
    real = write("notes/plan.md", "- [ ] a\n")
    real.chmod(0o640)
    link = tmp_path / "progress.md"
    link.symlink_to(real)
    plan = load(link, tmp_path)
    assert save(link, tick(plan, plan.tasks[0]), expected=plan.raw)
    assert link.is_symlink()
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("- [x] a\n", 0o640)


def test_a_plan_that_changed_or_vanished_meanwhile_is_left_alone(write):
    path = write("progress.md", "- [ ] a\n- [ ] added\n")
    assert not save(path, b"- [x] a\n", expected=b"- [ ] a\n")
    assert path.read_text() == "- [ ] a\n- [ ] added\n"
    path.unlink()
    assert not save(path, b"- [x] a\n", expected=b"- [ ] a\n")
    assert not path.exists()


@pytest.mark.parametrize("locked", ["docs/plan.md", "docs"])
def test_a_read_only_plan_is_refused_even_for_root(tmp_path, write, locked):
    path = write("docs/plan.md", "- [ ] a\n")
    (tmp_path / locked).chmod(0o555)
    try:
        with pytest.raises(PlanError, match=r"read-only.*chmod"):
            check_writable(path)
        with pytest.raises(PlanError, match="read-only"):
            save(path, b"- [x] a\n", expected=b"- [ ] a\n")
    finally:
        (tmp_path / locked).chmod(0o755)


def test_a_full_disk_leaves_the_old_plan(tmp_path, write, monkeypatch):
    def no_space(_descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    path = write("progress.md", "- [ ] a\n")
    monkeypatch.setattr(os, "fsync", no_space)
    with pytest.raises(PlanError, match="Free some disk space"):
        save(path, b"- [x] a\n", expected=b"- [ ] a\n")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "- [ ] a\n")


@pytest.mark.parametrize(
    ("raw", "title"),
    [
        (b"- [ ] caf\xe9 \x93hot\x94 \x81", "café “hot” \ufffd"),
        ("- [ ] thé à la crème ".encode() + b"\xff", "thé à la crème \ufffd"),
    ],
)
def test_bytes_that_decode_to_nothing_survive_a_tick(read, raw, title):
    plan = read(raw)
    assert plan.tasks[0].title == title
    assert tick(plan, plan.tasks[0]) == raw.replace(b"[ ]", b"[x]")
