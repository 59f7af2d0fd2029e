import json

from forge_supervisor.views.log_reader import Filter, read_log


def test_following_loses_no_line_across_several_rotations(tmp_path):
    log = tmp_path / "forge.jsonl"

    def write(number):
        with log.open("a") as file:
            print(json.dumps({"level": "info", "event": str(number)}), file=file)

    def rotate():
        for old in sorted(tmp_path.glob("*.jsonl.*"), reverse=True):
            old.rename(f"{log}.{int(old.suffix[1:]) + 1}")
        log.rename(f"{log}.1")

    write(0)
    entries = read_log(log, Filter(), None, follow=True)
    assert next(entries)["event"] == "0"
    for number in (1, 2, 3):
        write(number)
        rotate()
    write(4)
    assert [next(entries)["event"] for _ in range(4)] == ["1", "2", "3", "4"]
    entries.close()
