//! What pip is asked for, such as `bottle[extra]>0.10,<0.20`.

pub fn is_operator(letter: char) -> bool {
    "<=>!~".contains(letter)
}

/// The name at the start of a requirement, as PEP 503 compares it.
pub fn normal_name(requirement: &str) -> String {
    let name = requirement.trim().chars().take_while(|it| it.is_ascii_alphanumeric() || "-_.".contains(*it));
    name.collect::<String>().to_lowercase().replace(['_', '.'], "-")
}

/// Ansible takes several in one string, between commas, which versions and extras also have.
pub fn split_requirements(text: &str) -> Vec<String> {
    let mut wants: Vec<String> = Vec::new();
    for part in text.split(',').map(str::trim).filter(|part| !part.is_empty()) {
        match wants.last_mut() {
            Some(last) if part.starts_with(is_operator) || last.rfind('[') > last.rfind(']') => {
                last.extend([",", part]);
            }
            _ => wants.push(part.to_owned()),
        }
    }
    wants
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_comma_between_requirements_splits() {
        assert_eq!(split_requirements("a>1, <2,b[x,y]!=3, c,"), ["a>1,<2", "b[x,y]!=3", "c"]);
        assert_eq!(normal_name("Lab_One.x[y]>=1"), "lab-one-x");
    }
}
