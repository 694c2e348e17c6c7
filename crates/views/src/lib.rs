//! The log turned into the shapes that clients and models read.
