//! Finding a scope by its id, in a map that is ordered by id.
//!
//! Nearly every event is in the root scope, whose id is empty and so comes first. It is taken from there without a
//! comparison: an empty string points at no memory, which makes the vector loads of `memcmp` many times slower.

use std::collections::BTreeMap;

/// The scope with this id.
pub fn find<'a, T>(scopes: &'a BTreeMap<String, T>, scope_id: &str) -> Option<&'a T> {
    if scope_id.is_empty() {
        return scopes.iter().next().filter(|(first_id, _)| first_id.is_empty()).map(|(_, root)| root);
    }
    scopes.get(scope_id)
}

/// Like [`find`], for a change.
pub fn find_mut<'a, T>(scopes: &'a mut BTreeMap<String, T>, scope_id: &str) -> Option<&'a mut T> {
    if scope_id.is_empty() {
        return scopes.iter_mut().next().filter(|(first_id, _)| first_id.is_empty()).map(|(_, root)| root);
    }
    scopes.get_mut(scope_id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sub_agent_is_never_taken_for_the_root() {
        let mut scopes = BTreeMap::from([("a".to_owned(), 1)]);
        assert_eq!((find(&scopes, ""), find(&scopes, "a")), (None, Some(&1)));
        assert_eq!(find_mut(&mut scopes, ""), None);

        scopes.insert(String::new(), 0);
        assert_eq!(find(&scopes, ""), Some(&0));
        assert_eq!(find_mut(&mut scopes, ""), Some(&mut 0));
    }
}
