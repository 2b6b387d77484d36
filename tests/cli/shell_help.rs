use crate::case::Case;

#[test]
fn bash_completes_commands_flags_and_their_values() {
    let complete = |words: &str| {
        Case::new("").bash(&format!(
            "source <(rollplay completions bash); COMP_WORDS=(rollplay {words}); \
             COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); \
             _rollplay rollplay \"${{COMP_WORDS[COMP_CWORD]}}\" \"${{COMP_WORDS[COMP_CWORD - 1]}}\"; \
             echo \"<${{COMPREPLY[*]}}>\""
        ))
    };
    complete("ru").shows("<run runs>");
    complete("run --res").shows("<--resume>");
    complete("graph --format m").shows("<mermaid>");
    Case::new("").rollplay(&["completions", "csh"]).exits(2).shows("fish");
}

#[test]
fn each_command_has_a_man_page() {
    let case = Case::new("").file("taken", "");
    case.rollplay(&["man", "man/man1"]).exits(0);
    let main = case.read("man/man1/rollplay.1");
    assert!(main.contains(r"rollplay\-run(1)") && main.contains("EXIT STATUS"), "{main}");
    assert!(case.read("man/man1/rollplay-run.1").contains(r"\-\-resume"));
    case.rollplay(&["man", "taken"]).exits(2).shows("cannot write to taken");
}
