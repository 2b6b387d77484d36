/// Fills in `$NAME` and `${NAME}`. One that has no value stays as it is written.
pub fn expand(text: &str, value_of: &dyn Fn(&str) -> Option<String>) -> String {
    let mut pieces = text.split('$');
    let mut expanded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let length = piece.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
        let braced = piece.strip_prefix('{').and_then(|inside| inside.split_once('}'));
        let (name, rest) = braced.unwrap_or(piece.split_at(length.unwrap_or(piece.len())));
        match value_of(name) {
            Some(value) => expanded.extend([&value, rest]),
            None => expanded.extend(["$", piece]),
        }
    }
    expanded
}
