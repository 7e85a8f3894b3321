# What is known about models. A `models.yaml` beside a project's reigner.yaml overrides it, key by key.
# A model takes each key from its own id, or else from the longest id that its own starts with.
# A price here holds only for its id and that id's dated, `-preview` and `-latest` releases.
# Prices are US dollars per million tokens. They are the standard rates in the table of LiteLLM 1.115.1.

defaults:
  openai: gpt-5.5
  anthropic: claude-sonnet-5
  gemini: gemini-3.5-flash

models:
  chatgpt: { efforts: [] }
  claude-: { max_output_tokens: 32000 }
  claude-3: { efforts: [], max_output_tokens: 4096, structured_output: false }
  claude-fable-5: { price: { input: 10, output: 50, cache_read: 1, cache_write: 12.5 }, efforts: [low, medium, high, xhigh, max] }
  claude-fable-5-1: { price: { input: 10, output: 50, cache_read: 0.25, cache_write: 12.5 } }
  claude-fable-5-2: { price: { input: 8, output: 40, cache_read: 0.2, cache_write: 10 } }
  claude-haiku-4-5: { price: { input: 1, output: 5, cache_read: 0.1, cache_write: 1.25 }, efforts: [], thinking_budgets: { low: 1024, medium: 4096, high: 16000 } }
  claude-haiku-5: { efforts: [low, medium, high, xhigh, max] }
  claude-haiku-5-5: { price: { input: 0.1, output: 0.5, cache_read: 0.01, cache_write: 0.125, long: { above: 100000, input_times: 5, output_times: 5 } } }
  claude-mythos-5: { price: { input: 10, output: 50, cache_read: 1, cache_write: 12.5 }, efforts: [low, medium, high, xhigh, max] }
  claude-mythos-5-1: { price: { input: 10, output: 50, cache_read: 0.25, cache_write: 12.5 } }
  claude-mythos-5-2: { price: { input: 8, output: 40, cache_read: 0.2, cache_write: 10 } }
  claude-opus-4: { efforts: [], thinking_budgets: { low: 1024, medium: 4096, high: 16000 } }
  claude-opus-4-0: { structured_output: false }
  claude-opus-4-1: { structured_output: false }
  claude-opus-4-2025: { structured_output: false }
  claude-opus-4-5: { price: { input: 5, output: 25, cache_read: 0.5, cache_write: 6.25 } }
  claude-opus-4-6: { price: { input: 5, output: 25, cache_read: 0.5, cache_write: 6.25 }, efforts: [low, medium, high, max] }
  claude-opus-4-7: { price: { input: 5, output: 25, cache_read: 0.5, cache_write: 6.25 }, efforts: [low, medium, high, xhigh, max] }
  claude-opus-4-8: { price: { input: 5, output: 25, cache_read: 0.5, cache_write: 6.25 }, efforts: [low, medium, high, xhigh, max] }
  claude-opus-5: { price: { input: 5, output: 25, cache_read: 0.5, cache_write: 6.25 }, efforts: [low, medium, high, xhigh, max] }
  claude-opus-5-5: { price: { input: 4, output: 20, cache_read: 0.2, cache_write: 5 } }
  claude-sonnet-4: { efforts: [], thinking_budgets: { low: 1024, medium: 4096, high: 16000 } }
  claude-sonnet-4-0: { structured_output: false }
  claude-sonnet-4-2025: { structured_output: false }
  claude-sonnet-4-5: { price: { input: 3, output: 15, cache_read: 0.3, cache_write: 3.75 } }
  claude-sonnet-4-6: { price: { input: 3, output: 15, cache_read: 0.3, cache_write: 3.75 }, efforts: [low, medium, high, max] }
  claude-sonnet-5: { price: { input: 2, output: 10, cache_read: 0.2, cache_write: 2.5 }, efforts: [low, medium, high, xhigh, max] }
  claude-sonnet-5-5: { price: { input: 2, output: 10, cache_read: 0.1, cache_write: 2.5 } }
  gemini-1: { efforts: [] }
  gemini-2: { efforts: [] }
  gemini-2.5: { thinking_budgets: { low: 1024, medium: 8192, high: 24576 } }
  gemini-2.5-flash: { price: { input: 0.3, output: 2.5, cache_read: 0.03 } }
  gemini-2.5-flash-lite: { price: { input: 0.1, output: 0.4, cache_read: 0.01 } }
  gemini-2.5-pro: { price: { input: 1.25, output: 10, cache_read: 0.125, long: { above: 200000, input_times: 2, output_times: 1.5 } } }
  gemini-3: { efforts: [low, medium, high] }
  gemini-3-flash: { price: { input: 0.5, output: 3, cache_read: 0.05 } }
  gemini-3-pro-preview: { efforts: [low, high] }
  gemini-3.1-flash-lite: { price: { input: 0.25, output: 1.5, cache_read: 0.025 } }
  gemini-3.1-pro: { price: { input: 2, output: 12, cache_read: 0.2, long: { above: 200000, input_times: 2, output_times: 1.5 } } }
  gemini-3.5-flash: { price: { input: 1.5, output: 9, cache_read: 0.15 } }
  gemini-3.5-flash-lite: { price: { input: 0.3, output: 2.5, cache_read: 0.03 } }
  gemini-3.6-flash: { price: { input: 0.75, output: 3.75, cache_read: 0.075 } }
  gemini-3.7-flash: { price: { input: 0.75, output: 3.75, cache_read: 0.075 } }
  gemini-3.8-flash: { price: { input: 0.75, output: 3.75, cache_read: 0.075 } }
  gemini-4: { efforts: [low, medium, high] }
  gemini-4-argon: { price: { input: 4, output: 20, cache_read: 0.2 } }
  gemini-4-carbon: { price: { input: 4, output: 20, cache_read: 0.2 } }
  gemini-4-hydrogen: { price: { input: 1.5, output: 7.5, cache_read: 0.075 } }
  gemini-4-neon: { price: { input: 3, output: 15, cache_read: 0.15 } }
  gpt-3: { efforts: [] }
  gpt-4: { efforts: [] }
  gpt-4.1: { price: { input: 2, output: 8, cache_read: 0.5 } }
  gpt-4.1-mini: { price: { input: 0.4, output: 1.6, cache_read: 0.1 } }
  gpt-4o: { price: { input: 2.5, output: 10, cache_read: 1.25 } }
  gpt-4o-2024-05-13: { price: { input: 5, output: 15 } }
  gpt-4o-mini: { price: { input: 0.15, output: 0.6, cache_read: 0.075 } }
  gpt-5: { price: { input: 1.25, output: 10, cache_read: 0.125 }, efforts: [low, medium, high], max_completion_tokens: true }
  gpt-5-chat: { efforts: [] }
  gpt-5-mini: { price: { input: 0.25, output: 2, cache_read: 0.025 } }
  gpt-5-nano: { price: { input: 0.05, output: 0.4, cache_read: 0.005 } }
  gpt-5-pro: { efforts: [high] }
  gpt-5.1: { price: { input: 1.25, output: 10, cache_read: 0.125 } }
  gpt-5.2: { price: { input: 1.75, output: 14, cache_read: 0.175 } }
  gpt-5.2-pro: { price: { input: 21, output: 168 } }
  gpt-5.4: { price: { input: 2.5, output: 15, cache_read: 0.25, long: { above: 272000, input_times: 2, output_times: 1.5 } }, efforts: [low, medium, high, xhigh] }
  gpt-5.4-mini: { price: { input: 0.75, output: 4.5, cache_read: 0.075 } }
  gpt-5.4-nano: { price: { input: 0.2, output: 1.25, cache_read: 0.02 } }
  gpt-5.4-pro: { price: { input: 30, output: 180, long: { above: 272000, input_times: 2, output_times: 1.5 } }, efforts: [medium, high, xhigh] }
  gpt-5.5: { price: { input: 5, output: 30, cache_read: 0.5, long: { above: 272000, input_times: 2, output_times: 1.5 } }, efforts: [low, medium, high, xhigh] }
  gpt-5.5-pro: { price: { input: 30, output: 180, long: { above: 272000, input_times: 2, output_times: 1.5 } }, efforts: [medium, high, xhigh] }
  gpt-5.6: { price: { input: 5, output: 30, cache_read: 0.5, cache_write: 6.25, long: { above: 272000, input_times: 2, output_times: 1.5 } }, efforts: [low, medium, high, xhigh, max] }
  gpt-5.6-luna: { price: { input: 0.2, output: 1.2, cache_read: 0.02, cache_write: 0.25, long: { above: 272000, input_times: 2, output_times: 1.5 } } }
  gpt-5.6-sol: { price: { input: 5, output: 30, cache_read: 0.5, cache_write: 6.25, long: { above: 272000, input_times: 2, output_times: 1.5 } } }
  gpt-5.6-terra: { price: { input: 2, output: 12, cache_read: 0.2, cache_write: 2.5, long: { above: 272000, input_times: 2, output_times: 1.5 } } }
  gpt-6: { efforts: [low, medium, high, xhigh, max], max_completion_tokens: true }
  gpt-6-astra: { price: { input: 10, output: 50, cache_read: 1, cache_write: 12.5, long: { above: 272000, input_times: 2, output_times: 1.5 } } }
  gpt-6-luna: { price: { input: 0.1, output: 0.5, cache_read: 0.01, cache_write: 0.125, long: { above: 272000, input_times: 2, output_times: 1.5 } } }
  gpt-6-sol: { price: { input: 2, output: 10, cache_read: 0.2, cache_write: 2.5, long: { above: 272000, input_times: 2, output_times: 1.5 } } }
  gpt-6.1-sol: { price: { input: 2, output: 10, cache_read: 0.1, cache_write: 2.5, long: { above: 272000, input_times: 2, output_times: 1.5 } } }
  gpt-6.1-terra: { price: { input: 1, output: 5, cache_read: 0.05, cache_write: 1.25, long: { above: 272000, input_times: 2, output_times: 1.5 } } }
  gpt-6.2-astra: { price: { input: 8, output: 40, cache_read: 0.4, cache_write: 10, long: { above: 272000, input_times: 2, output_times: 1.5 } } }
  gpt-6.2-sol: { price: { input: 2, output: 10, cache_read: 0.1, cache_write: 2.5, long: { above: 272000, input_times: 2, output_times: 1.5 } } }
  gpt-6.3-astra: { price: { input: 8, output: 40, cache_read: 0.4, cache_write: 10, long: { above: 272000, input_times: 2, output_times: 1.5 } } }
  o1: { efforts: [low, medium, high], max_completion_tokens: true }
  o3: { price: { input: 2, output: 8, cache_read: 0.5 }, efforts: [low, medium, high], max_completion_tokens: true }
  o4: { efforts: [low, medium, high], max_completion_tokens: true }
  o4-mini: { price: { input: 1.1, output: 4.4, cache_read: 0.275 } }
