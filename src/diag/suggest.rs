//! Finds the name that a misspelt one was meant to be.

pub fn closest<S: AsRef<str>>(name: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    let tolerance = (name.chars().count() + 1) / 3;
    let lower = name.to_lowercase();
    candidates
        .into_iter()
        .filter(|candidate| candidate.as_ref() != name && candidate.as_ref().len().abs_diff(name.len()) <= 8)
        .map(|candidate| (strsim::osa_distance(&lower, &candidate.as_ref().to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= tolerance)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

pub fn did_you_mean<S: AsRef<str>>(name: &str, candidates: impl IntoIterator<Item = S>) -> Option<String> {
    closest(name, candidates).map(|candidate| question(candidate.as_ref()))
}

pub(super) fn question(candidate: &str) -> String {
    format!("did you mean `{candidate}`?")
}
