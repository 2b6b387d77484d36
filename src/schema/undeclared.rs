use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use super::{Field, Type};

/// Stands for a parameter or a field that an Ansible module may have beside those of its declaration.
pub(super) fn field(name: &str) -> &'static Field {
    static FIELDS: Mutex<BTreeMap<String, &'static Field>> = Mutex::new(BTreeMap::new());
    FIELDS.lock().unwrap_or_else(PoisonError::into_inner).entry(name.into()).or_insert_with(|| {
        let name = name.to_owned().leak();
        Box::leak(Box::new(Field {
            name,
            aliases: &[],
            doc: "",
            kind: Type::Any,
            required: false,
            default: None,
        }))
    })
}
