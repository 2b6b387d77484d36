//! Images, local facts, and members that are containers.

mod modules;
mod upgrade;
