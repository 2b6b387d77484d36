//! Codes that one part of the program gives, and another decides on.

/// A connection could not be made, or was lost.
pub const UNREACHABLE: &str = "unreachable";
pub const STEP_FAILED: &str = "step-failed";
/// It only sums up the failures of its hosts.
pub const PLAY_FAILED: &str = "play-failed";
pub const UNKNOWN_HOST: &str = "unknown-host";
pub const UNKNOWN_GROUP: &str = "unknown-group";
pub const RECURSION: &str = "recursion";
pub const TOO_DEEP: &str = "too-deep";
pub const TOO_MANY_DOWN: &str = "too-many-down";
pub const LEFT_DOWN: &str = "left-down";
pub const RESUME_FAILS: &str = "resume-fails";
