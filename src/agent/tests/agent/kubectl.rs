//! What kubectl is started with. The lab has the tests against an API server.

use serde_json::json;

use crate::host::Host;

#[test]
fn kuberc_keeps_its_policy_and_loses_its_default_flags() {
    let mut host = Host::new();
    host.write("kubectl", "#!/bin/sh\ncat \"$KUBERC\" >&2 || echo \"$KUBERC\" >&2; exit 1\n");
    host.chmod("kubectl", 0o755);
    let args = json!({"kind": "Pod", "name": "a", "state": "absent", "kubectl": "./kubectl"});
    host.call("k8s", args.clone()).env("KUBERC", "").refuses("\noff");
    let defaults = "defaults:\n- command: delete\n  options: [{name: interactive, default: 'true'}]\n";
    host.write(".kube/kuberc", format!("kind: Preference\n{defaults}credentialPluginPolicy: DenyAll\n"));
    host.call("k8s", args)
        .env("KUBERC", "")
        .refuses(r#"{"kind":"Preference","credentialPluginPolicy":"DenyAll"}"#);
}
