//! Ask questions of a team's documents, and get answers with checked citations.
