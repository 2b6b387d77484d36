/// Declares a module that speaks to Kubernetes, with the parameters that all such modules have.
macro_rules! cluster_module {
    (
        $(#[doc = $doc:literal])+
        name: $name:literal,
        effect: $effect:ident,
        rules: $rules:tt,
        params: { $($params:tt)* },
        result: $output:ident { $($result:tt)* } $(,)?
    ) => {
        crate::module! {
            $(#[doc = $doc])+
            name: $name,
            effect: $effect,
            rules: $rules,
            params: Args {
                $($params)*
                /// Such as `apps/v1`. The default is the version that the server prefers.
                api_version | api | version: Option<String>,
                /// The namespace. The default is the context's.
                namespace: Option<String>,
                /// Only objects whose labels match all of these, such as `app=web` or `tier!=db`.
                label_selectors: Option<Vec<String>>,
                /// Wait until a workload has rolled out, a Pod or Node is ready, or anything else exists.
                wait: bool = false,
                /// Wait for this condition instead. It implies `wait`.
                wait_condition: Option<crate::shared::Condition>,
                /// How long to wait.
                wait_timeout: crate::schema::Seconds = 2m,
                /// The pause between two looks.
                wait_sleep: crate::schema::Seconds = 1s,
                /// The kubeconfig file on the host. The default is kubectl's.
                kubeconfig: Option<std::path::PathBuf>,
                /// The context in it. The default is the current one.
                context: Option<String>,
                /// The program to run, such as `oc`.
                kubectl: String = "kubectl",
            },
            result: $output { $($result)* },
        }

        #[cfg(feature = "host")]
        impl Args {
            fn client<'a>(&'a self, context: &'a crate::host::Context) -> crate::host::kubernetes::Kubectl<'a> {
                crate::host::kubernetes::Kubectl {
                    step: context,
                    program: &self.kubectl,
                    kubeconfig: self.kubeconfig.as_deref(),
                    context: self.context.as_deref(),
                }
            }

            fn wait_options(&self) -> Option<crate::host::kubernetes::Wait<'_>> {
                (self.wait || self.wait_condition.is_some()).then(|| crate::host::kubernetes::Wait {
                    condition: self.wait_condition.as_ref(),
                    timeout: self.wait_timeout.0,
                    sleep: self.wait_sleep.0,
                })
            }
        }
    };
}

pub(crate) use cluster_module;

crate::record! {
    pub struct Condition {
        /// Such as `Ready`.
        r#type: String,
        /// `True`, `False` or `Unknown`.
        status: crate::schema::Text = "True",
        /// The reason that it must also give.
        reason: Option<String>,
    }
}
