name: allotments
model:
  provider: openai
  name: gpt-5.5
role:
  skills: [citation_strict]
tools:
  artifacts:
    root: library/artifacts
    schema: ./schema.yaml
  search:
    type: bm25
    index_path: search-index/documents.json
