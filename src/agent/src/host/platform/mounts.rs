//! The format that fstab and the kernel's table of mounts share.

const ESCAPES: [(&str, &str); 4] = [(" ", "\\040"), ("\t", "\\011"), ("\n", "\\012"), ("\\", "\\134")];

pub fn table() -> String {
    super::read("/proc/self/mounts")
}

/// The device, the mount point, the type and the options of each mount.
pub fn rows(table: &str) -> impl Iterator<Item = [String; 4]> {
    table.lines().map(|line| {
        let mut fields = line.split(' ').map(unescape);
        std::array::from_fn(|_| fields.next().unwrap_or_default())
    })
}

pub fn escape(field: &str) -> String {
    ESCAPES.iter().rev().fold(field.to_owned(), |field, (plain, escaped)| field.replace(plain, escaped))
}

pub fn unescape(field: &str) -> String {
    ESCAPES.iter().fold(field.to_owned(), |field, (plain, escaped)| field.replace(escaped, plain))
}
