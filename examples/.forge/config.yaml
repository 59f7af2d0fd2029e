verify:
  - python3 -m compileall -q .
constraints:
  - rule: Use only the standard library.
    forbid: '^\s*(import|from) (pandas|numpy|requests)\b'
    paths: ['**/*.py']
