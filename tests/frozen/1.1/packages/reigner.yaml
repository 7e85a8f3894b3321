name: bakery
model: { provider: offline, name: offline }
trust:
  - { prefix: registry.example.com/bakery/, keys: [signer.pub] }
tools:
  custom:
    - use: oci://registry.example.com/bakery/workdays:0.2.0
      config: { region: north }
      grant:
        http:
          - { origin: https://holidays.example.com, methods: [POST] }
        secrets:
          - { env: HOLIDAYS_KEY, origin: https://holidays.example.com, header: X-Api-Key }
      tools: [working_days]
