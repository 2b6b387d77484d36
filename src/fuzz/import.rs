use std::fs;

use crate::diag::Source;
use crate::syntax::parse;

macro_rules! cases {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../tests/lab/differential/cases/", $name)))),*] };
}

/// What the seeds include.
const PARTS: [(&str, &str); 6] = cases![
    "tasks/colour.yml",
    "tasks/count.yml",
    "plays/greet.yml",
    "vars/sizes.yml",
    "roles/site/defaults/main.yml",
    "roles/site/tasks/report.yml"
];

/// Whatever is written must parse.
pub fn import(bytes: &[u8]) -> bool {
    let [project, result] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    for (name, text) in PARTS {
        let path = project.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let playbook = project.path().join("site.yml");
    fs::write(&playbook, bytes).unwrap();
    let Ok(imported) = crate::import::import(&playbook, &[]) else { return false };
    imported.files.write(result.path()).unwrap();
    let written = fs::read_to_string(result.path().join(imported.playbook)).unwrap();
    if let Err(errors) = parse(&Source::new("site.play", &written)) {
        panic!("{}", errors[0].render(false));
    }
    true
}
