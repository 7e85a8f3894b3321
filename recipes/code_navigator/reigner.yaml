name: {{name}}
version: 0.1.0

{{model}}

settings:
  max_iterations: 40
  context_budget_tokens: 100000
  citations: warn   # warn | strict | off

role:
  file: REIGNER.md
  skills: []

tools:
  fs:
    # Each name is a top-level folder of the tree that the agent sees.
    # A path is relative to this file, absolute, or starts with ~/.
    roots:
{{roots}}
    write_enabled: false   # true adds fs_write, which edits files in these folders
  custom: []

sessions:
  store_path: ./.reigner/sessions
  auto_save: true

plugins: []
