cases:
  - name: the opening is the summary, and every word is counted
    extract: hours.md
    text: |
      The shop opens at nine.

      It closes at five.
    expect:
      result:
        sections: { document_summary: The shop opens at nine. }
        json_artifacts:
          metadata.json: { words: 9 }
