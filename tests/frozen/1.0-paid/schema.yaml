entity_path: "{entity_id}/{version}"
sections:
  - name: document_summary
json_artifacts:
  - name: metadata.json
    fields: { tools_spend: int }
