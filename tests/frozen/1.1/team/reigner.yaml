name: team
model: { provider: offline, name: offline }
tools: { artifacts: {}, search: {} }
access:
  - { path: "hr/**", groups: [hr] }
