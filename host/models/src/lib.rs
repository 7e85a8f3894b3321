//! Provider adapters, prices and the offline answerer. Internal.
