extractor: { use: outline }
