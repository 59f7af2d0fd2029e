version: 1
id: '1'
created: '2026-12-25T11:53:11+00:00'
reason: 'Blocked: Which port?'
plan: progress.md
task: '2'
title: Make the other thing
session: 2
tokens: 504
branch: main
commit: 042f0aea95005d404a47e3775cdd81967cdd376c
ref: refs/forge/checkpoints/1
work_done:
- Which port?
work_left:
- Make the other thing
files_changed:
- half
test_status: Not run yet.
next_steps:
- Carry on from the changed files.
steps: []
handoff: |-
  ## Goal
  Finish task 2, which an earlier session began. Its changes are already in the files.

  - [ ] Task 2: Make the other thing

  ## State
  Which port?

  ### Progress
  - Which port?

  ### Decisions
  - Use cents.

  ### Files
  - Changed: half

  ### Test status
  - Not run yet.

  ### Next steps
  - Carry on from the changed files.
