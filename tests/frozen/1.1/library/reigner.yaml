name: accounts
model: { provider: offline, name: offline }
tools: { artifacts: {}, search: {} }
