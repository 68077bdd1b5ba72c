//! How the name of a module falls into the modules around it.

/// The rest of a longer name counts as one level.
const MAX_DEPTH: usize = 16;

/// The names of the modules from the outermost to this one. Levels are set apart by `/` or, in a name without one, by
/// `.`. A number stays with the list that it counts in, so `encoder.layer.0` lies directly in `encoder`.
pub fn module_levels(name: &str) -> impl Iterator<Item = &str> {
    let separator = if name.contains('/') { '/' } else { '.' };
    let ends = name.match_indices(separator).map(|(at, _)| at).filter(move |&at| {
        let next = name[at + 1..].split(separator).next().unwrap_or_default();
        let is_count = separator == '.' && next.bytes().all(|byte| byte.is_ascii_digit());
        at > 0 && !next.is_empty() && !is_count
    });
    ends.take(MAX_DEPTH - 1).map(|end| &name[..end]).chain((!name.is_empty()).then_some(name))
}
