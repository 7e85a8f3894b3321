loaders: []          # plugins, tried before the bundled loaders
extractor:
  use: outline       # needs no model
# identifiers:       # without this, an entity is named after its file
#   pattern: '(?<entity_id>[A-Z]+)-(?<version>\d{4})'
writers: [artifacts, index]
concurrency: 4
on_error: skip       # raise | skip | dead_letter
