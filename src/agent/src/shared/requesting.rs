/// Declares, through `attributing_module` or `writing_module`, a module that makes an HTTP request.
macro_rules! requesting_module {
    (
        $declare:ident,
        head: { $($head:tt)* },
        params: { $($params:tt)* },
        result: $output:ident { $($result:tt)* } $(,)?
    ) => {
        crate::shared::$declare! {
            $($head)*
            params: {
                $($params)*
                /// Headers to send.
                headers: std::collections::BTreeMap<String, crate::schema::Text> = {},
                /// The names of headers that are not sent again after a redirection.
                unredirected_headers: Vec<String> = [],
                /// The `User-Agent` header.
                http_agent: String = "rollplay",
                /// The user for a Basic login.
                url_username | user | username: Option<String>,
                /// That user's password.
                url_password | password: Option<crate::schema::Secret>,
                /// Send the login before the server asks for it.
                force_basic_auth: bool = false,
                /// Without a login, take one from `~/.netrc`.
                use_netrc: bool = true,
                /// Go by `http_proxy`, `https_proxy` and `no_proxy`.
                use_proxy: bool = true,
                /// Check the server's certificate.
                validate_certs: bool = true,
                /// The CAs to trust, on the host, in place of the system's.
                ca_path: Option<std::path::PathBuf>,
                /// A certificate to show, on the host.
                client_cert: Option<std::path::PathBuf>,
                /// Its key, unless that is in the same file.
                client_key: Option<std::path::PathBuf>,
                /// Expand an answer whose `Content-Encoding` is gzip.
                decompress: bool = true,
                /// The mode of `dest`, octal or symbolic.
                mode: Option<crate::schema::Mode>,
            },
            result: $output {
                $($result)*
                /// How many whole seconds it took.
                elapsed: u64,
            },
        }

        #[cfg(feature = "host")]
        impl Args {
            fn client<'a>(&'a self, context: &'a crate::host::Context) -> crate::host::http::Client<'a> {
                let password = self.url_password.as_ref().map_or("", |password| &password.0);
                crate::host::http::Client {
                    timeout: self.timeout.0,
                    validate_certs: self.validate_certs,
                    ca_path: self.ca_path.as_deref(),
                    identity: (self.client_cert.as_deref())
                        .map(|cert| (cert, self.client_key.as_deref().unwrap_or(cert))),
                    login: self.url_username.as_deref().filter(|user| !user.is_empty()).map(|user| (user, password)),
                    force_login: self.force_basic_auth,
                    use_netrc: self.use_netrc,
                    use_proxy: self.use_proxy,
                    unredirected_headers: &self.unredirected_headers,
                    decompress: self.decompress,
                    ..crate::host::http::Client::new(context)
                }
            }

            fn request(&self, url: &str) -> crate::host::Result<crate::host::http::Request> {
                let mut request = crate::host::http::Request::get(url)?;
                request.set("user-agent", &self.http_agent)?;
                if self.force {
                    request.set("cache-control", "no-cache")?;
                }
                self.headers.iter().try_for_each(|(name, value)| request.set(name, value))?;
                Ok(request)
            }
        }
    };
}

pub(crate) use requesting_module;
