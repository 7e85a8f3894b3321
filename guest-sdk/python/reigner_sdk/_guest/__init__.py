"""The part of the SDK that runs only inside a component, on the bindings that componentize-py generates."""
