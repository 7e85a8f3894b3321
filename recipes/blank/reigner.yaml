name: {{name}}
version: 0.1.0

{{model}}

# A second model that the agent may hand one hard turn to.
# oracle:
#   provider: anthropic
#   model: claude-opus-4-7

settings:
  max_iterations: 25
  context_budget_tokens: 100000
  max_tool_result_chars: 4000
  nudge_interval: 3
  max_consecutive_errors: 3
  compaction_thresholds: [0.80, 0.90, 0.95]
  parallel_reads: true
  citations: warn   # warn | strict | off

role:
  file: REIGNER.md
  skills: []

tools:
  # artifacts:
  #   root: library/artifacts
  #   schema: ./schema.yaml
  # search:
  #   type: bm25
  #   index_path: search-index/documents.json
  custom: []

sessions:
  store_path: ./.reigner/sessions
  auto_save: true

plugins: []
