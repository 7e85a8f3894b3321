# `reigner plugin test` runs these cases in the sandbox.
cases:
  - name: an answer gets the footer
    hook: on_final_answer
    payload: { text: It opens at nine. }
    expect:
      result: { text: "It opens at nine.\n\nChecked against our documents." }

  - name: the footer can be configured
    config: { footer: Ask the office. }
    hook: on_final_answer
    payload: { text: It opens at nine. }
    expect:
      result: { text: "It opens at nine.\n\nAsk the office." }
