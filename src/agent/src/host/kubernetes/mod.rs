//! Kubernetes, through the host's kubectl, so that its kubeconfig and credential plugins work as they are.

mod kubectl;
mod kuberc;
mod query;
mod wait;

pub use kubectl::{Kubectl, Refusal};
pub use query::{Query, describe};
pub use wait::Wait;
