# What is known about models. A `models.yaml` beside a project's reigner.yaml overrides it, key by key.
# A model takes each key from its own id, or else from the longest id that its own starts with.
# A price here holds only for its id and that id's dated, `-preview` and `-latest` releases.
# Prices are US dollars per million tokens. They have not been checked against the vendors' lists.

defaults:
  openai: gpt-5.5
  anthropic: claude-sonnet-5
  gemini: gemini-3.5-flash

models:
  chatgpt:
    efforts: []
  claude-:
    max_output_tokens: 32000
  claude-3:
    efforts: []
    max_output_tokens: 4096
    structured_output: false
  claude-fable-5:
    price: { input: 10, output: 50, cache_read: 1, cache_write: 12.5 }
    efforts: [low, medium, high, xhigh, max]
  claude-haiku-4-5:
    price: { input: 1, output: 5, cache_read: 0.1, cache_write: 1.25 }
    efforts: []
    thinking_budgets: { low: 1024, medium: 4096, high: 16000 }
  claude-haiku-5:
    efforts: [low, medium, high, xhigh, max]
  claude-mythos-5:
    efforts: [low, medium, high, xhigh, max]
  claude-opus-4:
    efforts: []
    thinking_budgets: { low: 1024, medium: 4096, high: 16000 }
  claude-opus-4-0:
    structured_output: false
  claude-opus-4-1:
    structured_output: false
  claude-opus-4-2025:
    structured_output: false
  claude-opus-4-6:
    efforts: [low, medium, high, max]
  claude-opus-4-7:
    price: { input: 5, output: 25, cache_read: 0.5, cache_write: 6.25 }
    efforts: [low, medium, high, xhigh, max]
  claude-opus-4-8:
    price: { input: 5, output: 25, cache_read: 0.5, cache_write: 6.25 }
    efforts: [low, medium, high, xhigh, max]
  claude-opus-5:
    efforts: [low, medium, high, xhigh, max]
  claude-sonnet-4:
    efforts: []
    thinking_budgets: { low: 1024, medium: 4096, high: 16000 }
  claude-sonnet-4-0:
    structured_output: false
  claude-sonnet-4-2025:
    structured_output: false
  claude-sonnet-4-6:
    price: { input: 3, output: 15, cache_read: 0.3, cache_write: 3.75 }
    efforts: [low, medium, high, max]
  claude-sonnet-5:
    price: { input: 3, output: 15, cache_read: 0.3, cache_write: 3.75 }
    efforts: [low, medium, high, xhigh, max]
  gemini-1:
    efforts: []
  gemini-2:
    efforts: []
  gemini-2.5:
    thinking_budgets: { low: 1024, medium: 8192, high: 24576 }
  gemini-3:
    efforts: [low, medium, high]
  gemini-3-flash:
    price: { input: 0.5, output: 3, cache_read: 0.05, cache_write: 0 }
    efforts: [low, medium, high]
  gemini-3-pro:
    price: { input: 2, output: 12, cache_read: 0.2, cache_write: 0 }
    efforts: [low, medium, high]
  gemini-3-pro-preview:
    efforts: [low, high]
  gemini-3.5-flash:
    price: { input: 1.5, output: 9, cache_read: 0.15, cache_write: 0 }
    efforts: [low, medium, high]
  gemini-4:
    efforts: [low, medium, high]
  gpt-3:
    efforts: []
  gpt-4:
    efforts: []
  gpt-5:
    efforts: [low, medium, high]
  gpt-5-chat:
    efforts: []
  gpt-5-pro:
    efforts: [high]
  gpt-5.4:
    efforts: [low, medium, high, xhigh]
  gpt-5.4-pro:
    efforts: [medium, high, xhigh]
  gpt-5.5:
    price: { input: 5, output: 30, cache_read: 0.5, cache_write: 0 }
    efforts: [low, medium, high, xhigh]
  gpt-5.5-pro:
    efforts: [medium, high, xhigh]
  gpt-5.6:
    efforts: [low, medium, high, xhigh, max]
  gpt-6:
    efforts: [low, medium, high, xhigh, max]
  o1:
    efforts: [low, medium, high]
  o3:
    efforts: [low, medium, high]
  o4:
    efforts: [low, medium, high]
