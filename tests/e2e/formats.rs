//! OpenDocument, RTF and the older Office formats.
