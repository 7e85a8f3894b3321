# `reigner plugin test` runs these cases in the sandbox.
cases:
  - name: each line is a block that knows its place
    load: monday.notes
    text: |
      Order more flour.

      Call the café.
    expect:
      result:
        blocks:
          - { text: Order more flour., locator: { line: 1 } }
          - { text: Call the café., locator: { line: 3 } }
