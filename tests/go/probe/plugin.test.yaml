cases:
  - { name: greets, tool: greet, expect: { equals: { text: hello } } }
  - { tool: crash, expect: { failure: failed, contains: "panic: runtime error: index out of range", lacks: goroutine } }
  - tool: ask
    library: { bm25_search: { hits: [rye bread] } }
    model: [{ when: rye bread, text: Café. }]
    expect: { equals: { reply: Café. } }
  - { tool: ask, grant: {}, expect: { failure: denied, contains: library } }
  - { tool: churn, expect: { equals: { count: 100000 } } }
  - { tool: read, files: { /in/a.txt: naïve }, env: { PROBE_TONE: dry }, expect: { equals: { text: naïve, tone: dry } } }
  - { tool: copy, files: { /in/a.txt: naïve }, expect: { equals: { bytes: 300000 }, files: { /out/a.txt: naïve } } }
  - { hook: before_tool_call, payload: { name: fs_read }, expect: { equals: null } }
  - { hook: before_tool_call, payload: { name: fs_write }, expect: { failure: denied } }
  - load: a.cards
    text: one|two
    expect:
      result: { title: a.cards, warnings: ["half \uFFFD"], blocks: [{ page: 1 }, { text: two, page: 2, headings: [A, B] }] }
  - { identify: x/a.cards, text: one, expect: { equals: { entity_id: a.cards, version: "1" } } }
  - extract: a.cards
    text: one|two
    schema: { entity_path: "{entity_id}", sections: [{ name: summary }] }
    expect: { contains: "a.cards 7 two 2 [A B] {entity_id}" }
