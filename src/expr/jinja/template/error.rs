use minijinja::{Error, ErrorKind};

use crate::expr::jinja::data::detail;
use crate::expr::jinja::render_limits::FUEL;

pub const CODE: &str = "template";

pub fn message(error: &Error) -> String {
    match error.kind() {
        ErrorKind::OutOfFuel => format!("the template ran past the limit of {FUEL} steps"),
        _ => detail(error),
    }
}
