//! The controller's side of `copy`, `template` and `fetch`.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use rollplay_agent::ansible::Python;

use super::arguments::Arguments;
use super::encrypted;
use crate::expr::jinja::{self, Spacing, TemplateScope};
use crate::expr::{Directory, Evaluated, invalid};
use crate::graph::{Node, Step};
use crate::run::bridge::Packed;
use crate::run::effects::Effects;
use crate::run::halt::Flow;
use crate::run::route::Destination;
use crate::run::walk::{Context, Walker};
use crate::schema::Transfer;
use crate::transport::{Work, file_sha256};
use crate::value::{self, Lazy, LazyMap, Omit, Secret, Unknown, Value};

pub enum Payload {
    None,
    /// A file, a tree or a custom module's program, by the path that the playbook wrote.
    Upload(Directory, String),
    /// The same with files in it that are to be decrypted.
    Encrypted(PathBuf),
    Rendered(String),
    Download(PathBuf),
    /// A module's bundle, and what is to run it.
    Ansible(Arc<Packed>, Python),
}

impl Payload {
    /// The work without its request. Made anew for each attempt, as the files may have changed.
    pub async fn work(&self, effects: &dyn Effects) -> Result<Work, String> {
        let mut work = Work::default();
        match self {
            Self::None => {}
            Self::Upload(directory, source) => match directory.on_disk(source) {
                Some(path) => work = effects.upload(&path).await?,
                None => work.attach_bytes(directory.read(source)?),
            },
            Self::Encrypted(path) => {
                work = effects.upload(path).await?;
                encrypted::decrypt(&mut work, path)?;
            }
            Self::Rendered(text) => work.attach_bytes(text.clone().into_bytes()),
            Self::Ansible(packed, _) => work = packed.work.clone(),
            Self::Download(path) => {
                work.request.local_sha256 = file_sha256(path).await;
                work.download = Some(path.clone());
            }
        }
        Ok(work)
    }

    /// Where on the controller its files come from, as they are.
    pub fn source(&self) -> Option<PathBuf> {
        match self {
            Self::Upload(directory, source) => directory.on_disk(source),
            Self::Encrypted(path) => Some(path.clone()),
            _ => None,
        }
    }
}

impl Walker {
    /// `None` if a dry run cannot tell what would be sent.
    pub(super) async fn payload(
        &mut self,
        node: &'static Node,
        step: &'static Step,
        arguments: &mut Arguments,
        destination: &Destination,
        cx: &Context,
    ) -> Flow<Option<Payload>> {
        if step.module.is_ansible {
            return self.ansible_payload(node, step, destination, cx).await.map(Some);
        }
        if let Some(custom) = &step.custom {
            return Ok(Some(Payload::Upload(custom.directory.clone(), custom.contract.program.clone())));
        }
        let directory =
            &self.compute(&node.span, cx, |names| Ok(names.scope(&step.caller_scope).directory)).await?;
        let Some(source) = arguments.text("src").map(str::to_owned) else { return Ok(Some(Payload::None)) };
        Ok(Some(match step.module.transfer {
            Transfer::Upload
                if arguments.flag("remote_src") != Some(true) && arguments.flag("copy") != Some(false) =>
            {
                match directory.on_disk(&source).filter(|_| arguments.flag("decrypt") != Some(false)) {
                    Some(path) if encrypted::any_in(path.clone()).await => {
                        arguments.secret = true;
                        Payload::Encrypted(path)
                    }
                    _ => Payload::Upload(directory.clone(), source),
                }
            }
            Transfer::None | Transfer::Upload => Payload::None,
            Transfer::Render => {
                let text = self.render(node, step, &source, arguments, cx).await?;
                arguments.secret |= Secret::of(&text).is_some();
                Secret::admit_those_in(&text);
                if Unknown::is(&text) {
                    return Ok(None);
                }
                Payload::Rendered(Secret::opened(&text).to_string())
            }
            Transfer::Download => {
                let path = download_path(&directory.unsearched(), &source, arguments, &destination.host);
                Payload::Download(
                    self.compute(&node.span, cx, |_| path.clone().map_err(|why| invalid(why, &node.span)))
                        .await?,
                )
            }
        }))
    }

    async fn render(
        &mut self,
        node: &'static Node,
        step: &'static Step,
        source: &str,
        arguments: &Arguments,
        cx: &Context,
    ) -> Flow<Value> {
        let extra = match step.argument("vars").and_then(|vars| vars.value.term()) {
            Some(term) => self.value(term, cx).await?,
            None => Omit.into(),
        };
        if Unknown::is(&extra) {
            return Ok(extra);
        }
        self.compute(&node.span, cx, |names| {
            let plain = Secret::opened(&extra);
            if !(Omit::is(plain) || plain.is_none() || plain.kind() == minijinja::value::ValueKind::Map) {
                return Err(invalid(
                    format!("`vars`: expected a map, found {}", value::describe(plain)),
                    &node.span,
                ));
            }
            let TemplateScope { names: outer, directory } = names.scope(&step.caller_scope);
            jinja::render_file(
                source,
                &spacing(arguments).map_err(|why| invalid(why, &node.span))?,
                &TemplateScope { names: Arc::new(WithVariables { extra: extra.clone(), outer }), directory },
            )
        })
        .await
    }
}

fn spacing(arguments: &Arguments) -> Result<Spacing, String> {
    let mut spacing = Spacing::default();
    for name in ["trim_blocks", "lstrip_blocks"] {
        arguments.flag(name).map(|flag| spacing.set(name, &flag.to_string())).transpose()?;
    }
    arguments.text("newline_sequence").map(|end| spacing.set("newline_sequence", end)).transpose()?;
    Ok(spacing)
}

/// A template's `vars`, over the caller's names.
struct WithVariables {
    extra: Value,
    outer: Arc<dyn LazyMap>,
}

impl LazyMap for WithVariables {
    fn keys(&self) -> Vec<String> {
        self.extra
            .try_iter()
            .into_iter()
            .flatten()
            .map(|key| key.to_string())
            .chain(self.outer.keys())
            .collect()
    }

    fn get(&self, key: &str) -> Evaluated<Option<Value>> {
        let plain = Secret::opened(&self.extra);
        let found = match Lazy::of(plain) {
            Some(lazy) => lazy.0.get(key)?,
            None => plain.get_attr(key).ok().filter(|found| !found.is_undefined()),
        };
        match found {
            Some(found) if Secret::of(&self.extra).is_some() => Ok(Some(Secret::wrap(found))),
            Some(found) => Ok(Some(found)),
            None => self.outer.get(key),
        }
    }
}

/// `dest/host/src`, or with `flat` just `dest`. The source may come from a host, so it cannot lead out of `dest`.
fn download_path(
    directory: &Directory,
    source: &str,
    arguments: &Arguments,
    host: &str,
) -> Result<PathBuf, String> {
    let dest = arguments.text("dest").unwrap_or_default();
    // The standard library has no directory on disk, so its paths start where the operator stands.
    let base = directory.on_disk(dest).unwrap_or_else(|| dest.into());
    let base = std::path::absolute(&base).map_err(|error| format!("`dest`: {error}"))?;
    let mut inside: Vec<&std::ffi::OsStr> = Vec::new();
    for part in Path::new(source).components() {
        match part {
            Component::Normal(name) => inside.push(name),
            Component::ParentDir => _ = inside.pop(),
            _ => {}
        }
    }
    let name = inside.last().ok_or_else(|| format!("`src`: `{source}` names no file"))?;
    match arguments.flag("flat") {
        Some(true) if dest.ends_with('/') => Ok(base.join(name)),
        Some(true) if base.is_dir() => {
            Err(format!("`dest`: {dest} is a directory; end it with `/` to fetch into it"))
        }
        Some(true) => Ok(base),
        _ if host.contains('/') || matches!(host, "" | "." | "..") => {
            Err(format!("the host's name `{host}` cannot be a directory; use `flat=true`"))
        }
        _ => Ok(base.join(host).join(inside.iter().collect::<PathBuf>())),
    }
}
