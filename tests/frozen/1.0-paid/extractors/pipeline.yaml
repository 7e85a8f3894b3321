extractor:
  use: llm
