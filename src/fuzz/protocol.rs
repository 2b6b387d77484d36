use rollplay_agent::protocol::{FromAgent, ToAgent, decode, encode};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// What decodes, in either direction, must survive being sent on.
pub fn protocol(bytes: &[u8]) -> bool {
    survives::<ToAgent>(bytes) | survives::<FromAgent>(bytes)
}

fn survives<T: Serialize + DeserializeOwned>(bytes: &[u8]) -> bool {
    decode::<T>(bytes).inspect(|message| assert!(decode::<T>(&body(message)).is_ok())).is_ok()
}

/// Without the frame's length.
pub fn body(message: &impl Serialize) -> Vec<u8> {
    encode(message).unwrap().split_off(4)
}
