loaders: [plugins/loader.wasm]
extractor: plugins/extractor.wasm
