models:
  scripted: { price: { input: 1000, output: 1000 } }
