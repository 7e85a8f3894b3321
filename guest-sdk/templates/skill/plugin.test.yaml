# `reigner plugin test` runs these cases in the sandbox.
cases:
  - name: the style puts the figure first
    skill: house_style
    expect:
      result: { tools_required: [] }
      contains: Lead with the figure
