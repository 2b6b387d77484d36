use std::cell::Cell;
use std::rc::Rc;

use futures_util::FutureExt;

use super::locally;
use crate::transport::ConnectError;
use crate::transport::attempts::Attempts;

async fn made(number: u8) -> Result<Rc<u8>, ConnectError> {
    tokio::task::yield_now().await;
    Ok(Rc::new(number))
}

#[test]
fn callers_share_an_attempt_even_if_the_first_gives_up() {
    locally(async {
        let attempts = Attempts::new();
        assert!(attempts.get("a", |_| true, made(1)).now_or_never().is_none());
        assert_eq!(*attempts.get("a", |_| true, made(2)).await.unwrap(), 1);
        assert_eq!(*attempts.get("b", |_| true, made(3)).await.unwrap(), 3);
    });
}

#[test]
fn what_failed_or_died_is_made_again() {
    locally(async {
        let attempts = Attempts::new();
        attempts
            .get((), |_| true, async { Err(ConnectError::Unreachable("down".into())) })
            .await
            .unwrap_err();
        assert_eq!(*attempts.get((), |_| true, made(1)).await.unwrap(), 1);
        assert_eq!(*attempts.get((), |_| false, made(2)).await.unwrap(), 2);
    });
}

#[test]
fn closing_ends_attempts_under_way_and_starts_no_more() {
    locally(async {
        let attempts = Attempts::new();
        attempts.get("done", |_| true, made(1)).await.unwrap();
        let (hung, closed) =
            tokio::join!(biased; attempts.get("hung", |_| true, std::future::pending()), attempts.close());
        assert_eq!(hung.unwrap_err().to_string(), "the run is ending");
        assert_eq!(closed, [Rc::new(1)]);

        let started = Rc::new(Cell::new(false));
        let flag = Rc::clone(&started);
        let late = async move {
            flag.set(true);
            made(2).await
        };
        attempts.get("late", |_| true, late).await.unwrap_err();
        assert!(!started.get());
    });
}
