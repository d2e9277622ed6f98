//! Source text in, a [`Program`](crate::Program) out.
