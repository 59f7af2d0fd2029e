from forge_supervisor.plan import declared_prerequisites, prerequisites


def spelt(edges):
    return {task: " ".join(sorted(before)) for task, before in edges.items()}


def test_parallel_neighbours_share_prerequisites_and_are_all_waited_for(read):
    plan = read("""
        ## One
        - [ ] T01 a
        - [ ] T02 [P] b
        - [ ] T03 [US1] [P] c
        ## Two
        - [ ] T04 [P] d
        - [ ] T05 e
    """)
    assert spelt(prerequisites(plan)) == {
        "T01": "",
        "T02": "T01",
        "T03": "T01",
        "T04": "T02 T03",
        "T05": "T04",
    }
    assert not any(declared_prerequisites(plan).values())


def test_depends_replaces_file_order_and_a_plain_task_still_waits_for_all_above(read):
    plan = read("""
        - [ ] 1. parent
          - [ ] 1.1 a
          - [ ] 1.2 b
        - [ ] 2. c
          Depends: none
        - [ ] 3. d
          Depends: 1
        - [ ] 4. e
    """)
    assert spelt(prerequisites(plan)) == {"1.1": "", "1.2": "1.1", "2": "", "3": "1.1 1.2", "4": "2 3"}
    assert spelt(declared_prerequisites(plan)) == {"1.1": "", "1.2": "", "2": "", "3": "1.1 1.2", "4": ""}


def test_an_epics_dependencies_replace_file_order(read):
    plan = read("""
        ## Epic 1
        - [ ] T01 a
        ## Epic 2
        Dependencies: none
        - [ ] T02 b
        ## Epic 3
        **Dependencies:** Epic 1
        - [ ] T03 c
        - [ ] T04 d
        ## Epic 4
        - [ ] T05 e
    """)
    assert spelt(prerequisites(plan)) == {"T01": "", "T02": "", "T03": "T01", "T04": "T03", "T05": "T02 T04"}
    assert spelt(declared_prerequisites(plan)) == {
        "T01": "",
        "T02": "",
        "T03": "T01",
        "T04": "T01",
        "T05": "",
    }


def test_depending_on_a_later_task_is_no_deadlock(read):
    plan = read("- [ ] T01 a\n- [ ] T02 b\n  Depends: T04\n- [ ] T03 c\n- [ ] T04 d\n- [ ] T05 e\n")
    edges = prerequisites(plan)
    order = []
    while ready := [task for task in edges if task not in order and set(edges[task]) <= set(order)]:
        order.append(ready[-1])
    assert order == ["T01", "T03", "T04", "T02", "T05"]


def test_an_unknown_dependency_keeps_file_order_and_declares_nothing(read):
    plan = read("- [ ] T01 a\n- [ ] T02 b\n  Dependencies: zod\n")
    assert (prerequisites(plan)["T02"], declared_prerequisites(plan)["T02"]) == (("T01",), ())
