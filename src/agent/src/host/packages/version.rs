//! Package versions, in the order that rpm and dpkg give them.

use std::cmp::Ordering;

use rpm_version::Evr;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Rpm,
    Deb,
}

/// The parts of `[epoch:]upstream[-release]`. A missing part is empty.
#[derive(Debug, Clone, Copy)]
pub struct Version<'a> {
    pub epoch: &'a str,
    pub upstream: &'a str,
    pub release: &'a str,
}

impl<'a> Version<'a> {
    pub fn parse(text: &'a str) -> Self {
        let (epoch, rest) = text.split_once(':').unwrap_or(("", text));
        let (upstream, release) = rest.rsplit_once('-').unwrap_or((rest, ""));
        Self { epoch, upstream, release }
    }

    /// The version as the program's authors know it, without the packager's marks.
    pub fn plain(self) -> &'a str {
        // Debian goes back to an older version by appending it to the newer one.
        let real = self.upstream.rsplit_once("really").map_or(self.upstream, |(_, real)| real);
        let real = real.trim_start_matches(['.', '-', '+']);
        let marks = ["+", "^", "dfsg", "~ds", ".ds", "~repack"];
        let end = marks.iter().filter_map(|mark| real.find(mark)).min().unwrap_or(real.len());
        real[..end].trim_end_matches(['.', '-', '~'])
    }
}

impl Format {
    pub fn compare(self, left: &str, right: &str) -> Ordering {
        self.compare_parts(Version::parse(left), Version::parse(right))
    }

    pub fn compare_parts(self, left: Version, right: Version) -> Ordering {
        match self {
            Self::Rpm => Evr::new(left.epoch, left.upstream, left.release).cmp(&Evr::new(
                right.epoch,
                right.upstream,
                right.release,
            )),
            Self::Deb => number(left.epoch)
                .cmp(&number(right.epoch))
                .then_with(|| compare_deb(left.upstream, right.upstream))
                .then_with(|| compare_deb(left.release, right.release)),
        }
    }
}

/// A key that orders digits by their value, however many there are.
fn number(digits: &str) -> (usize, &str) {
    let digits = digits.trim_start_matches('0');
    (digits.len(), digits)
}

fn take<'a>(text: &mut &'a str, belongs: impl Fn(&char) -> bool) -> &'a str {
    let (taken, rest) = text.split_at(text.find(|it| !belongs(&it)).unwrap_or(text.len()));
    *text = rest;
    taken
}

/// The algorithm of Debian Policy, section 5.6.12. The crate `deb-version` panics on text that is not ASCII.
fn compare_deb(mut left: &str, mut right: &str) -> Ordering {
    fn next<'a>(text: &mut &'a str) -> (Vec<i32>, (usize, &'a str)) {
        let weights = take(text, |it| !it.is_ascii_digit()).bytes().map(|byte| match byte {
            b'~' => -1,
            _ if byte.is_ascii_alphabetic() => i32::from(byte),
            _ => i32::from(byte) + 256,
        });
        (weights.chain([0]).collect(), number(take(text, char::is_ascii_digit)))
    }

    let mut order = Ordering::Equal;
    while order.is_eq() && !(left.is_empty() && right.is_empty()) {
        order = next(&mut left).cmp(&next(&mut right));
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_ascending(format: Format, versions: &str) {
        let versions: Vec<_> = versions.split_whitespace().enumerate().collect();
        for (rank, version) in &versions {
            for (other_rank, other) in &versions {
                assert_eq!(format.compare(version, other), rank.cmp(other_rank), "{version} against {other}");
            }
        }
    }

    #[test]
    fn rpm_order() {
        assert_ascending(
            Format::Rpm,
            "1.0~~-1 1.0~rc1-1 1.0-1 1.0-1.el9 1.0-2 1.0-10 1.0^git1-1 1.0a-1 1.0.1-1 1.2-1 1.10-1 \
             1.99999999999999999999999-1 1:0.1-1 10:0.1-1",
        );
        assert!(Format::Rpm.compare("0:1.01-1", "1_1-1").is_eq());
    }

    #[test]
    fn debian_order() {
        assert_ascending(
            Format::Deb,
            "1.0~~ 1.0~~a 1.0~rc1-1 1.0 1.0-1~bpo1 1.0-1 1.0-1ubuntu1 1.0-1+b1 1.0-1.1 1.0-10 1.0a-1 \
             1.0+dfsg-1 1.0-beta-1 1.0.1-1 1.2-1 1.10-1 1.99999999999999999999999 1:0.1 10:0.1",
        );
        assert!(Format::Deb.compare("0:1.01-0", "1.1").is_eq());
    }

    #[test]
    fn the_plain_version_drops_the_packagers_marks() {
        for (full, plain) in [
            ("3.4.23-4+b4", "3.4.23"),
            ("3.3.25+dfsg-7ubuntu0.22.04.1", "3.3.25"),
            ("2:8.1.dfsg.1-2", "8.1"),
            ("1.4~ds1-1", "1.4"),
            ("3.2.32-1.el7_9", "3.2.32"),
            ("3.6.0~rc.5-1", "3.6.0~rc.5"),
            ("5.6.1+really5.4.5-1", "5.4.5"),
            ("12.4", "12.4"),
        ] {
            assert_eq!(Version::parse(full).plain(), plain);
        }
    }
}
