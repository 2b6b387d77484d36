//! Measures a message without building it. One byte of a frame can become a hundred in memory, and
//! each level of nesting takes stack wherever the value goes.

use std::cell::Cell;
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::FrameError;

const MAX_DEPTH: usize = 256;
/// Keys count too.
const MAX_VALUES: usize = 4_000_000;

pub(super) fn check(body: &[u8]) -> Result<(), FrameError> {
    // Every value and every level takes a byte at least.
    if body.len() <= MAX_DEPTH {
        return Ok(());
    }
    let tally = Tally::default();
    let walked =
        Walk { depth: 0, tally: &tally }.deserialize(&mut rmp_serde::Deserializer::from_read_ref(body));
    match tally.excess.take() {
        Some(excess) => Err(excess),
        None => Ok(walked?),
    }
}

#[derive(Default)]
struct Tally {
    values: Cell<usize>,
    excess: Cell<Option<FrameError>>,
}

#[derive(Clone, Copy)]
struct Walk<'a> {
    depth: usize,
    tally: &'a Tally,
}

impl<'de> DeserializeSeed<'de> for Walk<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        let Self { depth, tally } = self;
        tally.values.set(tally.values.get() + 1);
        tally.excess.set(Some(match tally.values.get() {
            _ if depth > MAX_DEPTH => FrameError::TooDeep(MAX_DEPTH),
            values if values > MAX_VALUES => FrameError::TooMany(MAX_VALUES),
            _ => return deserializer.deserialize_any(Self { depth: depth + 1, tally }),
        }));
        Err(D::Error::custom("over a limit"))
    }
}

macro_rules! accept {
    ($($visit:ident($($scalar:ty)?))+) => {$(
        fn $visit<E: Error>(self $(, _: $scalar)?) -> Result<(), E> {
            Ok(())
        }
    )+};
}

impl<'de> Visitor<'de> for Walk<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("plain data")
    }

    accept! {
        visit_unit() visit_bool(bool) visit_i64(i64) visit_u64(u64) visit_f64(f64) visit_str(&str) visit_bytes(&[u8])
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(self)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while entries.next_entry_seed(self, self)?.is_some() {}
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::protocol::{decode, encode};

    #[test]
    fn both_sides_draw_the_line_at_the_same_depth() {
        let nested = |levels| (0..levels).fold(Value::Null, |inner, _| Value::Array(vec![inner]));
        let frame = encode(&nested(MAX_DEPTH)).unwrap();
        assert_eq!(decode::<Value>(&frame[4..]).unwrap(), nested(MAX_DEPTH));

        assert!(matches!(encode(&nested(MAX_DEPTH + 1)), Err(FrameError::TooDeep(_))));
        let deeper = [&[0x91], &frame[4..]].concat();
        assert!(matches!(decode::<Value>(&deeper), Err(FrameError::TooDeep(_))));
    }
}
