use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

use crate::case::{Case, PLAYBOOK, Ran};

const UNTIDY: &str = "debug( 1 )#why";
const TIDY: &str = "debug(1)  #why\n";

#[test]
fn check_shows_the_change_and_fmt_makes_it() {
    let case = Case::new(UNTIDY).file("more/tidy.play", TIDY);
    let untouched = fs::metadata(case.path("more/tidy.play")).unwrap().ino();
    case.rollplay(&["fmt", "--check", "."]).exits(1).shows("-debug( 1 )#why").shows("+debug(1)  #why");
    assert_eq!(case.read(PLAYBOOK), UNTIDY);
    assert_eq!(case.rollplay(&["fmt", "."]).exits(0).stdout, "formatted ./site.play\n");
    assert_eq!(case.read(PLAYBOOK), TIDY);
    assert_eq!(fs::metadata(case.path("more/tidy.play")).unwrap().ino(), untouched);
    assert_eq!(case.rollplay(&["fmt", "--check", "."]).exits(0).all(), "");
}

#[test]
fn a_file_keeps_its_mode_its_links_and_its_line_ends() {
    let case = Case::new("").file("real/a.play", "\u{feff}debug( 1 )\r\n");
    fs::set_permissions(case.path("real/a.play"), Permissions::from_mode(0o750)).unwrap();
    symlink("real/a.play", case.path("link.play")).unwrap();
    case.rollplay(&["fmt", "link.play"]).exits(0);
    assert!(case.path("link.play").is_symlink());
    assert_eq!(case.read("real/a.play"), "\u{feff}debug(1)\r\n");
    assert_eq!(fs::metadata(case.path("real/a.play")).unwrap().mode() & 0o7777, 0o750);
    assert_eq!(fs::read_dir(case.path("real")).unwrap().count(), 1);
}

#[test]
fn a_file_that_cannot_be_formatted_is_left_alone_and_stops_no_other() {
    let broken = "debug( 1 )\ndebug(1 +)";
    let case = Case::new(UNTIDY).file("broken.play", broken);
    case.rollplay(&["fmt", "."]).exits(1).shows("broken.play:2");
    assert_eq!([case.read("broken.play"), case.read(PLAYBOOK)], [broken, TIDY]);

    let case = Case::new(UNTIDY).file("latin.play", b"debug('\xe9')").file("locked.play", UNTIDY);
    fs::set_permissions(case.path("locked.play"), Permissions::from_mode(0o444)).unwrap();
    case.rollplay(&["fmt", "."])
        .exits(2)
        .shows("latin.play is not UTF-8")
        .shows("locked.play: it is read-only");
    assert_eq!([case.read("locked.play"), case.read(PLAYBOOK)], [UNTIDY, TIDY]);
    case.rollplay(&["fmt", "absent.play"]).exits(2);
}

#[test]
fn a_dash_is_the_standard_input() {
    let case = Case::new(UNTIDY);
    let output = case.command(&["fmt", "-"]).stdin(File::open(case.path(PLAYBOOK)).unwrap()).output();
    assert_eq!(Ran::from(output.unwrap()).exits(0).stdout, TIDY);
}
