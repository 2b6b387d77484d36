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
