use crate::case::Case;

#[test]
fn doc_describes_modules_filters_and_a_playbooks_inputs() {
    let case = Case::new("#! Does a thing.\n## How many.\ninput size: int = 3\n");
    case.rollplay(&["doc"]).exits(0).shows("lineinfile").shows("regex_replace");
    case.rollplay(&["doc", "replace"]).exits(0).shows("- `regexp` (regex, required)").shows("(filter");
    case.rollplay(&["doc", "site.play"])
        .exits(0)
        .shows("Does a thing.")
        .shows("- `size` (int, default `3`): How many.");
    case.rollplay(&["doc", "servce"]).exits(2).shows("did you mean `service`?");
}

#[test]
fn doc_describes_the_standard_library_and_the_languages_words() {
    let case = Case::new("## Tidies up.\ntask tidy(all: bool = false) { }");
    for name in ["drain", "kubernetes.drain", "std/kubernetes.drain"] {
        case.rollplay(&["doc", name])
            .exits(0)
            .shows("## drain(node: string) (task in std/kubernetes.play)")
            .shows("evicts");
    }
    case.rollplay(&["doc", "member.require_quorum"]).exits(0).shows("std/etcd/member.play");
    case.rollplay(&["doc", "kubernetes.drian"]).exits(2).shows("did you mean `kubernetes.drain`?");
    case.rollplay(&["doc", "throttle"]).exits(0).shows("(modifier)").shows("At most N hosts inside");
    case.rollplay(&["doc", "site.play"]).exits(0).shows("- `tidy(all: bool = false)` (task): Tidies up.");
}

#[test]
fn doc_prints_what_the_generated_pages_hold() {
    let pages = [
        ("service", include_str!("../../docs/reference/modules.md")),
        ("std/kubernetes", include_str!("../../docs/reference/library.md")),
    ];
    for (name, page) in pages {
        let ran = Case::new("").rollplay(&["doc", name]);
        assert!(page.contains(&ran.exits(0).shows(&format!("## {name}")).stdout), "{}", ran.stdout);
    }
}
