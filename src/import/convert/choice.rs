//! An include whose file is computed becomes a choice among the files that it may be.

use std::path::Path;

use indexmap::IndexMap;

use super::Converter;
use super::finding::Sought;
use super::local_files::pattern_of;
use super::loops::{item_name, loop_of};
use crate::import::jinja::{self, Converted, Expression, Holds, Piece};
use crate::import::output::{Statement, block, wrap};
use crate::import::project::search;
use crate::import::project::yaml::{self, Keywords, refusal};
use crate::value::yaml::Node;

/// The terms of `first_found`.
pub struct FirstFound {
    /// Each file, with the folder that it is tried in.
    paths: Vec<(Option<Node>, Node)>,
    may_miss: bool,
}

type Load<'l, 'a> = &'l dyn Fn(&mut Converter<'a>, &Path) -> Converted<Option<String>>;

impl FirstFound {
    pub fn of(terms: &Node) -> Self {
        let mut found = Self { paths: vec![], may_miss: false };
        for term in yaml::one_or_many(terms) {
            let Ok(options) = Keywords::of(&term, "") else {
                found.paths.extend(yaml::scalars(&term).into_iter().map(|file| (None, file.clone())));
                continue;
            };
            found.may_miss |= options.flag("skip") == Some(true);
            let folders: Vec<_> = options.list("paths").into_iter().map(Some).collect();
            for folder in if folders.is_empty() { vec![None] } else { folders } {
                found.paths.extend(options.list("files").into_iter().map(|file| (folder.clone(), file)));
            }
        }
        found
    }
}

impl<'a> Converter<'a> {
    /// If the path is just what `with_first_found` or that lookup finds.
    pub fn first_found(&self, task: &Keywords, path: &Node) -> Converted<Option<FirstFound>> {
        let reads = jinja::reads(path);
        let ([only], "*") = (reads.as_slice(), search::wildcards(path.text()).as_str()) else {
            return Ok(None);
        };
        let definition = self.variables.definition(&only.name);
        Ok(match (loop_of(task), definition) {
            (Some((keyword, terms)), definition) if keyword.ends_with("first_found") => {
                let item = item_name(task)?;
                let is_item = |reads: &[jinja::Read]| matches!(reads, [read] if read.name == item);
                let names_item = is_item(&reads) || definition.is_some_and(|alias| is_item(&alias.reads));
                names_item.then(|| FirstFound::of(terms))
            }
            (None, Some(terms)) if path.text().contains("first_found") => Some(FirstFound::of(&terms.value)),
            _ => None,
        })
    }

    /// `load` converts a file, and gives the call that runs it.
    pub fn choose(
        &mut self,
        path: &Node,
        first_found: Option<FirstFound>,
        sought: Sought,
        load: Load<'_, 'a>,
    ) -> Converted<Statement> {
        if first_found.is_none() && !yaml::is_templated(path) {
            let file = self.find(path, sought)?;
            return Ok(Statement::new(load(self, &file)?.unwrap_or_default()));
        }
        let FirstFound { paths, may_miss } =
            first_found.unwrap_or_else(|| FirstFound { paths: vec![(None, path.clone())], may_miss: false });
        let (mut tried, mut files) = (Vec::new(), IndexMap::new());
        for (folder, file) in &paths {
            let mut pieces = Vec::new();
            if let Some(folder) = folder {
                pieces.push(Piece::Value(jinja::value(folder, self)?));
                pieces.extend((!folder.text().ends_with('/')).then(|| Piece::Text("/".into())));
            }
            pieces.push(Piece::Value(jinja::value(file, self)?));
            let (start, name) = self.anchored(Expression::interpolation(pieces));
            let pattern = match (pattern_of(&name), jinja::reads(file).as_slice()) {
                (pattern, [only]) if pattern == "*" => self
                    .variables
                    .definition(&only.name)
                    .map_or(pattern, |own| search::wildcards(own.value.text())),
                (pattern, _) => pattern,
            };
            self.candidates(start, &pattern, sought, &mut files);
            tried.push(name);
        }
        if files.is_empty() && !may_miss {
            return Err(refusal(format!("cannot tell which files `{}` may name", path.text().trim()), path));
        }
        if let (Some((_, file)), true) = (files.first(), tried.iter().all(|name| name.plain().is_some())) {
            return Ok(Statement::new(load(self, file)?.unwrap_or_default()));
        }
        let value = if let [only] = tried.as_slice() {
            only.clone()
        } else {
            // Ansible passes over a name that it cannot work out.
            let tried = tried.into_iter().map(|name| {
                if name.plain().is_some() {
                    name
                } else {
                    name.filter("default", vec![Expression::string("")])
                }
            });
            let present = Expression::list(files.keys().map(|name| Expression::string(name)).collect());
            let found =
                Expression::list(tried.collect()).filter("select", vec![Expression::string("in"), present]);
            found.filter("first", vec![]).filter("default", vec![Expression::string("")])
        };
        let chosen = Expression::name(self.local(&format!("{}_file", sought.folder())), Holds::Text);
        let arms = files
            .into_iter()
            .map(|(name, file)| (name, move |this: &mut Self| load(this, &file).map(Vec::from_iter)));
        self.arms(&chosen, &value, arms.collect(), may_miss)
    }

    /// An `if` with one arm for each name.
    pub fn arms(
        &mut self,
        chosen: &Expression,
        value: &Expression,
        arms: Vec<(String, impl FnOnce(&mut Self) -> Converted<Vec<String>>)>,
        may_miss: bool,
    ) -> Converted<Statement> {
        let was_conditional = std::mem::replace(&mut self.context.inherited.is_conditional, true);
        let mut written = Vec::new();
        for (name, convert) in arms {
            self.variables.open_block();
            written.push(block(&format!("if {chosen} == {}", Expression::string(&name)), &convert(self)?));
            self.variables.close();
        }
        self.context.inherited.is_conditional = was_conditional;
        if !may_miss {
            written.push(format!("{{\nfail(\"nothing was imported for `{{{{ {chosen} }}}}`\")\n}}"));
        }
        let binding = format!("let {chosen} = {}", wrap(&value.to_string(), 20));
        let head = if written.is_empty() { "do {}".into() } else { written.join(" else ") };
        Ok(Statement { before: vec![binding], ..Statement::new(head) })
    }
}
