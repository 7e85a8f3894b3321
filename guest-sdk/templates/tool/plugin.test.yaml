# `reigner plugin test` runs these cases in the sandbox.
cases:
  - name: a week has five working days
    tool: working_days
    args: { start: "2025-03-03", end: "2025-03-09" }
    expect:
      result: { days: 5 }

  - name: both ends count
    tool: working_days
    args: { start: "2025-03-07", end: "2025-03-10" }
    expect:
      result: { days: 2 }

  - name: the end may not come first
    tool: working_days
    args: { start: "2025-03-10", end: "2025-03-03" }
    expect:
      failure: invalid_input
      contains: before
