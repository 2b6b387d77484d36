use std::fs;

use super::fuzz_text;
use crate::diag::Source;
use crate::import::import;
use crate::syntax::parse;

macro_rules! cases {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../tests/lab/differential/cases/", $name)))),*] };
}

const WORDS: &str = "when: ¦loop: ¦with_items: ¦register: ¦vars: ¦block:¦rescue:¦notify: ¦run_once: true¦tags: ¦set_fact: ¦\
                     include: site.yml¦import_playbook: site.yml¦item¦result¦host¦loop¦hostvars¦omit¦{% if x %}¦{% endif %}¦\
                     | default(1)¦&a ¦*a¦!unsafe ¦~¦\n    - ¦\n      ¦>-¦\"\"\"¦\\{{";

/// Whatever is written must parse.
#[test]
fn playbooks() {
    let directory = tempfile::tempdir().unwrap();
    let parts = cases![
        "tasks/colour.yml",
        "tasks/count.yml",
        "plays/greet.yml",
        "vars/sizes.yml",
        "roles/site/defaults/main.yml",
        "roles/site/tasks/report.yml"
    ];
    for (name, text) in parts {
        let path = directory.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let samples = cases![
        "handlers.yml",
        "includes.yml",
        "loops.yml",
        "meetings.yml",
        "precedence.yml",
        "rescue.yml",
        "roles.yml"
    ];
    let playbook = directory.path().join("site.yml");
    fuzz_text(&samples.map(|(_, text)| text), WORDS, 60, |text| {
        fs::write(&playbook, text).unwrap();
        let Ok(imported) = import(&playbook, &[]) else { return false };
        let result = tempfile::tempdir().unwrap();
        imported.files.write(result.path()).unwrap();
        let written = fs::read_to_string(result.path().join(imported.playbook)).unwrap();
        if let Err(errors) = parse(&Source::new("site.play", &written)) {
            panic!("{}", errors[0].render(false));
        }
        true
    });
}
