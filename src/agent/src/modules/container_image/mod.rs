#[cfg(feature = "host")]
mod run;

use crate::shared::State;

crate::module! {
    /// Pulls or removes a container image, with podman or docker.
    ///
    /// A dry run asks no registry, so the result of a pull is unknown there. podman takes its proxy from
    /// the step's `env`, and docker from its daemon's settings.
    name: "container_image",
    effect: Changes,
    params: Args {
        /// The image, with a tag or a digest, such as `registry.example:5000/etcd:3.5.16`.
        name | image: String,
        /// Whether the host has it. An image that a container uses is not removed, and the step fails.
        state: State = "present",
        /// When to ask the registry.
        pull: Pull = "missing",
        /// Whose store holds it.
        runtime: Runtime = "auto",
    },
    result: Image {
        /// `podman` or `docker`.
        runtime: String,
        /// The image's ID, without `sha256:`, if the host has it now.
        id: Option<String>,
    },
}

crate::choice! {
    pub enum Pull {
        /// Only if the host lacks the image.
        Missing = "missing",
        /// Each time, since a tag can move. It is a change if the ID changes.
        Always = "always",
        /// The step fails if the host lacks the image.
        Never = "never",
    }
}

crate::choice! {
    pub enum Runtime {
        /// podman if it is installed, and otherwise docker.
        Auto = "auto",
        Podman = "podman",
        Docker = "docker",
    }
}
