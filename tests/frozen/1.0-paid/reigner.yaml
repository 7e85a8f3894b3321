name: accounts
model: { provider: openai_compatible, name: scripted, base_url: 'http://127.0.0.1:38441/v1' }
tools: { artifacts: {}, search: {} }
