//! A controller whose lookups never give the same twice, so that one which runs again shows.
//!
//! A lookup's term is a name and, after a space, the seconds that it takes.

use std::cell::RefCell;
use std::time::Duration;

use futures_util::future::LocalBoxFuture;

use crate::expr::jinja::{Found, Query};
use crate::run::Effects;

#[derive(Default)]
pub struct Controller {
    /// The terms of the lookups that have begun.
    pub lookups: RefCell<Vec<String>>,
}

impl Effects for Controller {
    fn look_up(&self, query: Query) -> LocalBoxFuture<'_, Found> {
        let term = query.arguments()["terms"][0].as_str().unwrap().to_owned();
        let seconds = term.split_once(' ').map_or(0, |(_, seconds)| seconds.parse().unwrap());
        self.lookups.borrow_mut().push(term);
        let values = Ok(vec![format!("found{}", self.lookups.borrow().len()).into()]);
        Box::pin(async move {
            if seconds > 0 {
                tokio::time::sleep(Duration::from_secs(seconds)).await;
            }
            Found { values, decrypted: false }
        })
    }
}
