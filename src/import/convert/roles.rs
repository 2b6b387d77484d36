//! One use of a role: the calls of its dependencies and of its tasks, under `role`.

use std::path::PathBuf;
use std::rc::Rc;

use super::choice::{choice, is_chosen};
use super::keywords::is_keyword;
use super::{Converter, Roles};
use crate::import::jinja::{self, Converted, Expression, Piece};
use crate::import::output::numbered;
use crate::import::output::tree::{Block, Modifier, Statement};
use crate::import::project::yaml::{self, Keywords, refusal};
use crate::import::project::{Role, collection_at, search};
use crate::syntax::Keyword;
use crate::value::yaml::Node;

const COLLECTION: &str = "ansible_collection_name";

#[derive(Clone, Default)]
pub struct Entry {
    pub modifiers: Vec<Modifier>,
    /// What its handlers get besides.
    pub for_handlers: Vec<Modifier>,
    /// Whether the rest of the play sees its variables.
    pub is_public: bool,
    pub may_repeat: bool,
    /// The files that it takes in place of `main`.
    pub tasks: Option<Node>,
    pub defaults: Option<Node>,
    pub vars: Option<Node>,
    pub handlers: Option<Node>,
}

/// What a play must know of a role that it reaches.
#[derive(Clone)]
pub struct UsedRole {
    pub role: Rc<Role>,
    pub is_public: bool,
    pub handlers: Option<PathBuf>,
    /// Those of its first use that hold for its handlers.
    pub modifiers: Vec<Modifier>,
}

impl Converter<'_> {
    pub fn note_roles(&mut self, roles: Roles) {
        for (directory, used) in roles {
            let is_public = used.is_public;
            self.roles.entry(directory).or_insert(used).is_public |= is_public;
        }
    }

    pub fn role_path(&self, role: &Role) -> Expression {
        let path = self.document.path_to(&self.output.place(&role.directory));
        Expression::string(path.strip_prefix("./").filter(|rest| !rest.is_empty()).unwrap_or(&path))
    }

    fn lent<'r>(&self, roles: impl Iterator<Item = &'r Rc<Role>>) -> Option<Modifier> {
        let has_variables =
            |role: &&Rc<Role>| ["defaults", "vars"].iter().any(|part| role.file(part, "main").is_some());
        let paths: Vec<_> = roles.filter(has_variables).map(|role| self.role_path(role)).collect();
        (!paths.is_empty()).then(|| Modifier::of(Keyword::Roles, Expression::List(paths)))
    }

    pub fn public_roles(&self) -> Option<Modifier> {
        let is_private = self.project.is_set("private_role_vars");
        self.lent(self.roles.values().filter(|used| used.is_public && !is_private).map(|used| &used.role))
    }

    /// An item of a play's `roles`, or of a role's `dependencies`.
    pub fn listed_role(&mut self, node: &Node, is_public: bool) -> Statement {
        self.entry(node, |this| {
            let all = Keywords::of(node, "").unwrap_or_else(|_| Keywords::none_at(node));
            let is_parameter = |word: &str| word != "role" && !is_keyword(word) || word == "port";
            let mut modifiers = this.modifiers(&all.only(|word| !is_parameter(word)), Keyword::Vars)?;
            let parameters = all.entries.iter().filter(|(key, _)| is_parameter(key.text()));
            let parameters: Vec<_> = parameters
                .map(|(key, value)| Ok((key.text(), jinja::value(value)?)))
                .collect::<Converted<_>>()?;
            modifiers.extend(
                (!parameters.is_empty())
                    .then(|| Modifier::of(Keyword::Params, Expression::record(parameters))),
            );
            let name = all.first_of(&["role", "name"]).unwrap_or(node);
            let calls = this.chosen_role(name, &Entry { modifiers, is_public, ..Entry::default() })?;
            Ok(Statement::around(calls, vec![]))
        })
    }

    fn find_role(&mut self, written: &str, at: &Node) -> Converted<Rc<Role>> {
        let dependent = self.context.roles.last().map(Rc::as_ref);
        let role = self.project.role(written, at, &self.context.playbook_directory, dependent)?;
        let home = search::directory_of(&self.project.playbook);
        let is_inside = role.directory.starts_with(&self.project.root) && !home.starts_with(&role.directory);
        if !is_inside && self.output.moved.iter().all(|(from, _)| *from != role.directory) {
            let place = |name: &str| home.join("roles").join(name);
            let is_taken = |name: &str| {
                self.output.moved.iter().any(|(_, to)| *to == place(name))
                    || place(name).exists() && search::identity(&place(name)) != role.directory
            };
            let name = numbered(&role.name, is_taken);
            self.output.moved.push((role.directory.clone(), place(&name)));
        }
        Ok(role)
    }

    /// A name that is computed becomes a choice among the roles that it may be.
    pub fn chosen_role(&mut self, name: &Node, entry: &Entry) -> Converted<Block> {
        if !yaml::is_templated(name) {
            let role = self.find_role(name.text(), name)?;
            return Ok(vec![self.role(&role, entry, name)?]);
        }
        let pattern = search::wildcards(name.text());
        let mut arms = Vec::new();
        for written in self.project.role_names(&pattern, &self.context.playbook_directory) {
            if pattern == "*" && !self.mentioned.contains(&written) {
                continue;
            }
            let role = self.find_role(&written, name)?;
            if !self.context.roles.iter().any(|open| Rc::ptr_eq(open, &role)) {
                arms.push((is_chosen(&written), vec![self.role(&role, entry, name)?]));
            }
        }
        if arms.is_empty() {
            return Err(refusal(format!("cannot tell which roles `{}` may name", name.text()), name));
        }
        Ok(choice(jinja::value(name)?, arms, false))
    }

    fn role(&mut self, role: &Rc<Role>, entry: &Entry, at: &Node) -> Converted<Statement> {
        if self.context.roles.iter().filter(|open| Rc::ptr_eq(open, role)).count() > 2 {
            return Err(refusal(format!("the role `{}` depends on itself", role.name), at));
        }
        let outer = self.context.clone();
        self.context.roles.push(Rc::clone(role));
        self.copy_role(role);
        let callers = std::mem::take(&mut self.roles);
        let mut body: Block = role
            .dependencies
            .iter()
            .map(|dependency| self.listed_role(dependency, entry.is_public))
            .collect();
        let dependencies = std::mem::replace(&mut self.roles, callers);
        let lent = self.lent(dependencies.values().filter(|used| !used.is_public).map(|used| &used.role));
        self.note_roles(dependencies);
        let is_passed = |Modifier(keyword, _): &&Modifier| {
            matches!(
                keyword,
                Keyword::Params
                    | Keyword::Vars
                    | Keyword::Defaults
                    | Keyword::Become
                    | Keyword::BecomeUser
                    | Keyword::Env
            )
        };
        let used = UsedRole {
            role: Rc::clone(role),
            is_public: entry.is_public,
            handlers: entry
                .handlers
                .as_ref()
                .map(|name| part_of(role, "handlers", name))
                .transpose()?
                .or(role.file("handlers", "main")),
            modifiers: entry.modifiers.iter().chain(&entry.for_handlers).filter(is_passed).cloned().collect(),
        };
        self.note_roles(Roles::from([(role.directory.clone(), used)]));
        let tasks = self.role_tasks(role, entry.tasks.as_ref());
        self.context = outer;
        body.extend(tasks?);
        body.retain(|statement| !statement.is_nothing());
        let mut modifiers: Vec<_> =
            lent.into_iter().chain([Modifier::of(Keyword::Role, self.role_path(role))]).collect();
        let collection =
            role.directory.ancestors().nth(2).and_then(collection_at).map(|name| Expression::string(&name));
        if let Some(name) = collection.filter(|_| self.mentioned.iter().any(|text| text.contains(COLLECTION)))
        {
            modifiers.push(Modifier::of(Keyword::Defaults, Expression::record([(COLLECTION, name)])));
        }
        for (keyword, name) in [(Keyword::Defaults, &entry.defaults), (Keyword::Vars, &entry.vars)] {
            let Some(name) = name else { continue };
            modifiers.push(Modifier::of(keyword, variable_file(role, keyword.word(), name)?));
        }
        modifiers.extend(
            (entry.may_repeat || role.allows_duplicates).then_some(Modifier(Keyword::AllowDuplicates, None)),
        );
        Ok(Statement::around(body, modifiers.into_iter().chain(entry.modifiers.clone()).collect()))
    }

    fn role_tasks(&mut self, role: &Role, name: Option<&Node>) -> Converted<Block> {
        let Some(name) = name else {
            let main = role.file("tasks", "main").map(|main| self.task_file(&main)).transpose()?;
            return Ok(main.into_iter().collect());
        };
        if !yaml::is_templated(name) {
            return Ok(vec![self.task_file(&part_of(role, "tasks", name)?)?]);
        }
        let mut arms = Vec::new();
        let pattern = search::wildcards(name.text()) + "*";
        for (written, file) in search::matching(&role.directory.join("tasks"), &pattern, false) {
            if !self.context.files.contains(&search::identity(&file)) {
                let stem = written.rsplit_once('.').map_or(&*written, |(stem, _)| stem);
                arms.push((is_chosen(&written).binary("or", is_chosen(stem)), vec![self.task_file(&file)?]));
            }
        }
        Ok(choice(jinja::value(name)?, arms, false))
    }
}

fn part_of(role: &Role, part: &str, name: &Node) -> Converted<PathBuf> {
    role.file(part, name.text()).ok_or_else(|| {
        refusal(format!("the role `{}` has no file `{part}/{}`", role.name, name.text()), name)
    })
}

/// Its ending may have been left out.
fn variable_file(role: &Role, part: &str, name: &Node) -> Converted<Expression> {
    if !yaml::is_templated(name) {
        let file = part_of(role, part, name)?;
        return Ok(Expression::string(
            &file.strip_prefix(role.directory.join(part)).unwrap_or(&file).to_string_lossy(),
        ));
    }
    let name = jinja::value(name)?;
    let ending_in = |ending: &str| {
        Expression::interpolation(vec![Piece::Value(name.clone()), Piece::Text(ending.into())])
    };
    Ok(Expression::List([".yml", ".yaml", ""].map(ending_in).into()))
}
