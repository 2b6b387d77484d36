use serde_json::Value;

use super::{Lab, Rollplay};

impl Lab {
    /// Runs the rest of a shell command that starts with `kubectl`. It must succeed.
    #[track_caller]
    pub fn kubectl(&self, arguments: &str) -> String {
        self.try_sh(&format!("kubectl {arguments}")).exits(0).stdout.trim_end().into()
    }

    /// What `kubectl get` finds.
    #[track_caller]
    pub fn object(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.kubectl(&format!("get --output=json {arguments}"))).unwrap()
    }

    /// Applies YAML or JSON.
    #[track_caller]
    pub fn apply(&self, manifest: &str) {
        self.kubectl(&format!("apply --filename=- <<'MANIFEST'\n{manifest}\nMANIFEST"));
    }
}

impl Rollplay<'_> {
    /// Points the input `kubeconfig` at the lab's API server.
    pub fn kubeconfig(self, lab: &Lab) -> Self {
        self.var("kubeconfig", &lab.directory().join("kubeconfig").to_string_lossy())
    }
}
