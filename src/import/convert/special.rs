//! Ansible's own names for where a task stands.

use super::Converter;
use crate::import::jinja::{Expression, Holds, Names, Piece};

pub const PLAYBOOK_DIR: &str = "playbook_dir";

impl Converter<'_> {
    pub fn place_name(&mut self, name: &str) -> Option<Expression> {
        match name {
            "playbook_dir" => Some(self.playbook_dir()),
            "role_path" => self.role_path(),
            "inventory_dir" => Some(self.inventory_dir()),
            "ansible_version" => Some(self.ansible_version()),
            "ansible_play_name" => self.play.label.clone(),
            "ansible_play_hosts" | "ansible_play_hosts_all" | "ansible_play_batch" | "play_hosts" => {
                self.play_hosts(name)
            }
            "role_name" | "ansible_role_name" => {
                self.context.roles.last().map(|role| Expression::string(&role.name))
            }
            _ if self.variables.is_bound(name) => self.variable(name, false).ok(),
            _ => None,
        }
    }

    pub fn playbook_dir(&mut self) -> Expression {
        let comments = vec!["## The folder of this file.".into()];
        self.own_input(PLAYBOOK_DIR, "string", Some("lookup(\"pipe\", \"pwd\")".into()), comments)
            .holding(Holds::Word)
    }

    fn role_path(&mut self) -> Option<Expression> {
        let library = self.library_of(&self.context.roles.last()?.clone());
        let folder = format!("/{}", self.output.libraries[library].folder().display());
        Some(Expression::interpolation(vec![Piece::Value(self.playbook_dir()), Piece::Text(folder)]))
    }

    fn inventory_dir(&mut self) -> Expression {
        let comments = vec!["## The folder of the inventory, which Ansible worked out for itself.".into()];
        self.own_input("inventory_dir", "string", None, comments).holding(Holds::Word)
    }

    fn ansible_version(&mut self) -> Expression {
        let comments =
            vec!["## No Ansible runs. This is the version whose behaviour the import follows.".into()];
        let version = r#"{full: "2.19.0", string: "2.19.0", major: 2, minor: 19, revision: 0}"#;
        self.own_input("ansible_version", "map", Some(version.into()), comments).holding(Holds::Map)
    }

    fn play_hosts(&mut self, name: &str) -> Option<Expression> {
        let is_batch = matches!(name, "ansible_play_batch" | "play_hosts");
        let pattern = self.play.hosts.clone().filter(|_| !(is_batch && self.play.is_serial))?;
        self.differs(format!(
            "`{name}` is all that the play's pattern names, even hosts that failed or that `-l` left out"
        ));
        let hosts = Expression::call("query", vec![Expression::string("inventory_hostnames"), pattern]);
        Some(hosts.holding(Holds::list(Holds::Word)))
    }
}
