crate::module! {
    /// Shows that steps can run on the host. It sends no ICMP.
    name: "ping",
    effect: Read,
    params: Args {
        /// What to answer. `crash` fails the step.
        data: String = "pong",
    },
    result: Pong {
        /// The answer.
        ping: String,
    },
}

#[cfg(feature = "host")]
mod run {
    use super::{Args, Pong};
    use crate::host::{Context, Done, Result, Run};

    impl Run for Args {
        fn run(self, _: &Context) -> Result<Done<Pong>> {
            if self.data == "crash" {
                return Err("failed, as data=\"crash\" asks".into());
            }
            Ok(Done::unchanged(Pong { ping: self.data }))
        }
    }
}
