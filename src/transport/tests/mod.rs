//! Tests of the transport that need neither root nor sshd.
