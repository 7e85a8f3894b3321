name: {{name}}
version: 0.1.0

{{model}}

# oracle:   # a stronger model, which the agent may hand one turn to
#   provider: anthropic
#   model: claude-opus-4-7

settings:
  max_iterations: 25
  context_budget_tokens: 100000
  max_tool_result_chars: 4000
  citations: warn   # warn | strict | off

role:
  file: REIGNER.md
  skills: [citation_strict, clarify_when_ambiguous, targeted_retrieval]

tools:
  artifacts:
    root: library/artifacts
    schema: ./schema.yaml
  search:
    type: bm25
    index_path: search-index/documents.json
  custom: []

sessions:
  store_path: ./.reigner/sessions
  auto_save: true

plugins: []
