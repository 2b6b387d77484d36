#[cfg(feature = "host")]
mod definition;
#[cfg(feature = "host")]
mod preview;
#[cfg(feature = "host")]
mod run;

use serde_json::Value;

use crate::shared::cluster_module;

cluster_module! {
    /// Creates, patches or deletes Kubernetes objects, through kubectl on the host.
    ///
    /// The API server itself judges a dry run. A diff never shows what a Secret holds.
    name: "k8s",
    effect: Changes,
    rules: [AtLeastOne(&["kind", "definition"]), AtMostOne(&["name", "label_selectors"])],
    params: {
        /// Such as `Node` or `StatefulSet`. What `definition` says takes precedence, here and below.
        kind: Option<String>,
        /// The object's name.
        name: Option<String>,
        /// The object, the part of it to patch in, or a list of objects. `none` removes a field.
        definition | resource_definition | inline: Option<Value>,
        /// `present` creates or patches, `patched` fails if the named object is missing, `absent` deletes.
        state: State = "present",
        /// Use server-side apply, which also removes the fields that an earlier definition had.
        apply: bool = false,
        /// With `apply`, take over fields that another manager owns.
        force_conflicts: bool = false,
        /// How to patch. The default is `strategic-merge` where the kind allows it, and otherwise `merge`.
        merge_type: Option<MergeType>,
        /// What a deletion does to the objects that this one owns.
        cascade: Cascade = "background",
    },
    result: Outcome {
        /// The objects as they now are. For `absent`, as they last were.
        resources: Vec<Value>,
    },
}

crate::choice! {
    pub enum State { Present = "present", Patched = "patched", Absent = "absent" }
}

crate::choice! {
    pub enum MergeType { Strategic = "strategic-merge", Merge = "merge" }
}

crate::choice! {
    pub enum Cascade { Background = "background", Foreground = "foreground", Orphan = "orphan" }
}
