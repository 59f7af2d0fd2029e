import pytest

from forge_supervisor.plan import Check


@pytest.mark.parametrize(
    ("value", "commands"),
    [
        ("`pytest -q | tail -1`", ["pytest -q | tail -1"]),
        ("`mytool check`", ["mytool check"]),
        ("run `make lint` and `make test`", ["make lint", "make test"]),
        ("`npm test` passes with no errors", ["npm test"]),
        ("`python app.py` prints `hello`", ["python app.py"]),
        ("test -f a.txt", ["test -f a.txt"]),
        ("grep -q 'the end is near' story.txt", ["grep -q 'the end is near' story.txt"]),
        ("test `cat n` = 3", ["test `cat n` = 3"]),
        ("./check.sh", ["./check.sh"]),
        ("CI=1 npm test", ["CI=1 npm test"]),
        ("cargo test passes", ["cargo test"]),
        ("mytool --check", ["mytool --check"]),
        ("false", ["false"]),
        ("make sure the page loads", []),
        ("test that login works", []),
        ("go to the settings page", []),
        ("manually", []),
        ("CI/CD stays green", []),
        ("The button turns green", []),
        ("`config.yaml` exists", []),
        ("`add(1, 2)` returns `3`", []),
        ("`is_valid` returns `true`", []),
        ("`/health` responds", []),
        ("/health responds quickly", []),
        ("`grep TODO src` finds nothing", []),
    ],
)
def test_a_verify_line_is_a_check_only_if_it_is_a_command(read, value, commands):
    (task,) = read(f"- [ ] a\n  - **Verify:** {value}\n").tasks
    assert [check.command for check in task.checks] == commands


def test_a_verify_line_may_end_the_title(read):
    assert read("- [ ] Add a flag (Verify: `make flag`)").tasks[0].checks == (Check("make flag"),)


def test_only_shell_blocks_under_verification_are_checks(read):
    (task,) = read("""
        ### Task 1: Build
        **Implementation:**
        ```bash
        rm -rf build
        ```
        **Verification:**
        ```bash
        cd app
        # then
        make
        ```
        ```bash
        # look at it
        ```
        ```python
        print(1)
        ```
        ```console
        $ app --version
        1.0
        ```
        **Commit:**
        ```bash
        git commit -am done
        ```
    """).tasks
    assert task.checks == (Check("cd app\n# then\nmake", script=True), Check("app --version", script=True))


def test_a_block_inside_a_list_item_loses_its_margin(read):
    (task,) = read("- [ ] a\n  - Verification:\n    ```sh\n    cat <<E\n     x\n    E\n    ```\n").tasks
    assert task.checks == (Check("cat <<E\n x\nE", script=True),)


def test_fields_in_code_and_comments_are_not_read(read):
    (task,) = read("- [ ] a\n  ```\n  Verify: `false`\n  ```\n  <!--\n  Agent: codex\n  -->\n").tasks
    assert (task.checks, task.agent) == ((), None)


def test_fields_are_read_in_plain_and_bold_styles(read):
    (task,) = read("""
        - [ ] T004 [P] Move Node.js config from src/old.js to `conf/new.json`
          **Time:** 10-20 minutes | **Tokens**: ~4.5K
          - Budget: 9,000 tokens
          - Files:
            - Create: `conf/new.json`
            - `Procfile` (two lines)
          - Acceptance: starts as before
          - Depends on: T001, Task 2.1 (the schema) and Epic 03
          - Agent: codex
          - Model: `small-1.5`
    """).tasks
    assert (task.minutes, task.estimate, task.budget) == (20, 4500, 9000)
    assert task.targets == ("conf/new.json", "Procfile")
    assert task.mentions == ("src/old.js", "conf/new.json")
    assert task.acceptance == ("starts as before",)
    assert task.depends == ("T001", "2.1", "epic-3")
    assert (task.parallel, task.agent, task.model) == (True, "codex", "small-1.5")


def test_no_depends_line_differs_from_depending_on_nothing(read):
    assert [task.depends for task in read("- [ ] a\n- [ ] b\n  Depends: none\n").tasks] == [None, ()]


def test_a_description_of_a_data_model_does_not_choose_a_model(read):
    assert read("- [ ] a\n  - Model: User with an email column\n").tasks[0].model is None


def test_a_parents_check_gates_its_last_open_child(read):
    plan = read("- [ ] p\n  Verify: `make`\n  - [ ] a\n  - [ ] b\n  - [x] c\n  - [ ]* d\n")
    assert [task.title for task in plan.tasks if task.checks] == ["b"]
