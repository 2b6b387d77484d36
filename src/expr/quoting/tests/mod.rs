mod commands;
mod places;
mod real_shells;
mod words;

use super::Piece;

/// `§` marks a hole.
fn pieces(template: &str) -> Vec<Piece<'_>> {
    template.split('§').flat_map(|text| [Piece::Hole, Piece::Text(text)]).skip(1).collect()
}
