use crate::shared::cluster_module;

cluster_module! {
    /// Reads Kubernetes objects, through kubectl on the host. Finding none is not an error.
    ///
    /// A dry run does not wait: if the wait is not over, the result is unknown.
    name: "k8s_info",
    effect: Read,
    rules: [
        AtMostOne(&["name", "label_selectors"]),
        AtMostOne(&["name", "field_selectors"]),
        AtMostOne(&["namespace", "all_namespaces"]),
    ],
    params: {
        /// Such as `Node` or `StatefulSet`.
        kind: String,
        /// Only the object of this name.
        name: Option<String>,
        /// Only objects whose fields match all of these, such as `spec.nodeName=node1`.
        field_selectors: Option<Vec<String>>,
        /// Look in every namespace.
        all_namespaces: Option<bool>,
    },
    result: Found {
        /// The objects, without `managedFields`.
        resources: Vec<serde_json::Value>,
        /// The server knows this kind.
        api_found: bool,
    },
}

#[cfg(feature = "host")]
mod run {
    use super::{Args, Found};
    use crate::host::kubernetes::Query;
    use crate::host::{Context, Done, Result, Run};

    impl Run for Args {
        fn run(self, context: &Context) -> Result<Done<Found>> {
            let query = Query {
                kind: self.kind.clone(),
                api_version: self.api_version.clone(),
                namespace: self.namespace.clone(),
                all_namespaces: self.all_namespaces == Some(true),
                name: self.name.clone(),
                labels: self.label_selectors.clone().unwrap_or_default(),
                fields: self.field_selectors.clone().unwrap_or_default(),
            };
            query.validate()?;
            let (client, wait) = (self.client(context), self.wait_options());
            let found = match &wait {
                Some(wait) if !context.dry => Ok(wait.until_ready(&client, &query)?),
                _ => client.get(&query),
            };
            let found = match found {
                Ok(resources) => Found { resources, api_found: true },
                Err(refusal) if refusal.is_unknown_kind() => Found::default(),
                Err(refusal) => return Err(refusal.into()),
            };
            Ok(match wait.and_then(|wait| wait.obstacle(&query, &found.resources)) {
                Some(_) => Done::unknown(false),
                None => Done::unchanged(found),
            })
        }
    }
}
