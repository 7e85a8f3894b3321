name: bakery
model: { provider: offline, name: offline }
role:
  skills: [plugins/skill.wasm]
tools:
  artifacts: {}
  search: {}
  custom: [oci://registry.example.com/bakery/workdays:0.1.0]
plugins: [plugins/hook.wasm]
trust:
  - { prefix: registry.example.com/bakery/, keys: [signer.pub] }
# The telemetry here must outlive any release.
knowledge: { retention_days: 36500 }
