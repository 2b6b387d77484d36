//! `import_tasks`, `include_tasks`, the old `include`, and the same for roles.

use std::path::Path;

use super::Converter;
use super::keywords::{loop_of, repetition};
use super::roles::Entry;
use super::task::{action_of, is_block};
use crate::graph::Place;
use crate::import::action::Action;
use crate::import::jinja::{self, Converted, Expression};
use crate::import::output::identifier;
use crate::import::output::tree::{Block, Kind, Modifier, Statement};
use crate::import::project::search;
use crate::import::project::yaml::{self, Keywords, refusal};
use crate::syntax::Keyword;
use crate::value::yaml::Node;

const ROLE_OPTIONS: [&str; 10] = [
    "name",
    "role",
    "tasks_from",
    "vars_from",
    "defaults_from",
    "handlers_from",
    "apply",
    "public",
    "allow_duplicates",
    "rolespec_validate",
];

/// Of a file that includes itself.
const MOST_ROUNDS: u32 = 1000;

/// The others say how to find the file, and are not passed on.
const FOR_THE_INCLUDE: [&str; 4] = ["when", "tags", "vars", "run_once"];

impl Converter<'_> {
    pub fn include_tasks(&mut self, task: &Keywords, action: &Action) -> Converted<Statement> {
        let path = action.free_form.as_ref().or(action.argument("file"));
        let path = path.ok_or_else(|| refusal(format!("`{}` names no file", action.module), &task.node))?;
        if self.repeats == Some(Place::of(&task.node.span)) {
            let again = Kind::Set(
                again(&self.context.files.last().map(|file| super::title(file)).unwrap_or_default()),
                Expression::boolean(true),
            );
            return Ok(Statement::from(again).with(self.modifiers(task, Keyword::Vars)?));
        }
        let (is_old, parameters) = (action.module == "include", inline_parameters(action, Keyword::Params)?);
        let is_dynamic =
            loop_of(task).is_some() || yaml::is_templated(path) || task.flag("static") == Some(false);
        if action.module == "import_tasks" || is_old && !is_dynamic {
            let modifiers = self.modifiers(task, Keyword::Vars)?.into_iter().chain(parameters).collect();
            let (body, _) = self.chosen_tasks(task, path)?;
            return Ok(Statement::around(body, modifiers));
        }
        let applied =
            if is_old { task.only(|word| !FOR_THE_INCLUDE.contains(&word)) } else { applied(task, action)? };
        let applied = self.modifiers(&applied, Keyword::Vars)?.into_iter().chain(parameters).collect();
        self.context.is_conditional |= task.get("when").is_some() || yaml::is_templated(path);
        let (body, took_loop) = self
            .chosen_tasks(task, path)
            .or_else(|error| self.failing_block(task, error).map(|body| (body, false)))?;
        let repeated = if took_loop { vec![] } else { repetition(task)? };
        self.dynamic(task, repeated, (body, applied))
    }

    /// Ansible has no `retries` for a block, so a file may include itself as the last thing that it does.
    pub fn last_include_of(&self, file: &Path, tasks: &Node) -> Option<Place> {
        let last = Keywords::of(yaml::one_or_many(tasks).last()?, "").ok()?;
        if is_block(&last) {
            return self.last_include_of(file, last.first_of(&["always", "rescue", "block"])?);
        }
        let action = action_of(&last).ok().filter(|action| action.module == "include_tasks")?;
        let included = self.find_tasks(action.free_form.as_ref().or(action.argument("file"))?).ok()?;
        let is_plain =
            loop_of(&last).is_none() && last.get("vars").is_none() && action.argument("apply").is_none();
        (is_plain && search::identity(&included) == search::identity(file))
            .then(|| Place::of(&last.node.span))
    }

    pub fn include_role(&mut self, task: &Keywords, action: &Action) -> Converted<Statement> {
        if let Some((other, value)) =
            action.arguments.iter().find(|(name, _)| !ROLE_OPTIONS.contains(&name.as_str()))
        {
            return Err(refusal(format!("`{}` has no option `{other}`", action.module), value));
        }
        let name = action.argument("name").or(action.argument("role"));
        let name = name.ok_or_else(|| refusal(format!("`{}` names no role", action.module), &task.node))?;
        let is_static = action.module == "import_role";
        let flag = |option: &str| action.argument(option).and_then(yaml::literal_flag);
        let from = |part: &str| action.argument(&format!("{part}_from")).cloned();
        let own = if is_static { task.clone() } else { applied(task, action)? };
        let mut entry = Entry {
            modifiers: self.modifiers(&own, Keyword::Vars)?,
            is_public: flag("public").unwrap_or(is_static),
            may_repeat: flag("allow_duplicates") != Some(false),
            tasks: from("tasks"),
            defaults: from("defaults"),
            vars: from("vars"),
            handlers: from("handlers"),
            ..Entry::default()
        };
        if is_static {
            return Ok(Statement::around(self.chosen_role(name, &entry)?, vec![]));
        }
        entry.for_handlers = self.modifiers(&task.only(|word| word == "vars"), Keyword::Params)?;
        self.context.is_conditional |= task.get("when").is_some() || yaml::is_templated(name);
        let body = self.chosen_role(name, &entry).or_else(|error| self.failing_block(task, error))?;
        self.dynamic(task, repetition(task)?, (body, vec![]))
    }

    fn failing_block(&mut self, task: &Keywords, error: crate::diag::Diagnostic) -> Converted<Block> {
        Ok(vec![Kind::Call(self.failing(&task.node, error)?).into()])
    }

    /// An include that is decided when the run comes to it. Only the `applied` modifiers pass to its tasks.
    fn dynamic(
        &mut self,
        task: &Keywords,
        mut modifiers: Vec<Modifier>,
        (mut body, applied): (Block, Vec<Modifier>),
    ) -> Converted<Statement> {
        modifiers
            .extend(self.modifiers(&task.only(|word| FOR_THE_INCLUDE.contains(&word)), Keyword::Params)?);
        modifiers.extend(super::keywords::verdicts(&task.only(|word| word == "register"))?);
        modifiers.insert(0, Modifier(Keyword::Dynamic, None));
        if !applied.is_empty() {
            body = vec![Statement::around(body, applied)];
        }
        // A role's own modifiers mean the same beside these, and `dynamic` lets it repeat.
        if let [only] = body.as_mut_slice()
            && only.modifiers.iter().any(|Modifier(keyword, _)| *keyword == Keyword::AllowDuplicates)
            && only.modifiers.iter().all(|Modifier(keyword, _)| {
                matches!(keyword, Keyword::Role | Keyword::Roles | Keyword::AllowDuplicates)
            })
            && modifiers.iter().all(|Modifier(keyword, _)| !matches!(keyword, Keyword::When | Keyword::Loop))
        {
            let role =
                only.modifiers.drain(..).filter(|Modifier(keyword, _)| *keyword != Keyword::AllowDuplicates);
            modifiers.splice(..0, role);
        }
        Ok(Statement::around(body, modifiers))
    }
}

fn again(title: &str) -> String {
    format!("{}_again", identifier(title, "tasks"))
}

/// Runs the tasks until they no longer ask for it.
pub fn repeating(mut body: Block, title: &str) -> Block {
    let (name, always) = (again(title), || Modifier::of(Keyword::Tags, Expression::string("always")));
    let asked = Expression::name(&name).filter("default", vec![Expression::boolean(false)]);
    body.insert(0, Statement::from(Kind::Set(name, Expression::boolean(false))).with([always()]));
    let rounds = Expression::call("range", vec![Expression::Literal(MOST_ROUNDS.into())]);
    let modifiers = vec![
        Modifier::of(Keyword::Loop, rounds),
        Modifier::of(
            Keyword::LoopControl,
            Expression::record([("loop_var", Expression::string("round_number"))]),
        ),
        Modifier::of(Keyword::BreakWhen, Expression::Not(asked.clone().into())),
    ];
    let endless = Statement::call(
        "fail",
        vec![Expression::string(&format!("this has been repeated {MOST_ROUNDS} times"))],
    );
    vec![Statement::around(body, modifiers), endless.with([Modifier::of(Keyword::When, asked), always()])]
}

fn applied(task: &Keywords, action: &Action) -> Converted<Keywords> {
    action
        .argument("apply")
        .map_or_else(|| Ok(Keywords::none_at(&task.node)), |apply| Keywords::of(apply, "`apply`"))
}

/// As in `include: users.yml name=ada`.
pub fn inline_parameters(action: &Action, keyword: Keyword) -> Converted<Option<Modifier>> {
    let given = action.arguments.iter().filter(|(name, _)| !matches!(name.as_str(), "file" | "apply"));
    let given: Vec<_> =
        given.map(|(name, value)| Ok((name.as_str(), jinja::value(value)?))).collect::<Converted<_>>()?;
    Ok((!given.is_empty()).then(|| Modifier::of(keyword, Expression::record(given))))
}
