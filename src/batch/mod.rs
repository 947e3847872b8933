//! Whole corpora.
