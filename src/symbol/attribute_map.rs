//! A node's attributes as they are stored.

use std::collections::BTreeMap;

use base::{Result, ensure, err};
use ops::{Attributes, Operator, Param, without_numpy};

/// The caller's strings, without defaults, and unchanged but for [`with_plain_numbers`].
pub type AttributeMap = BTreeMap<String, String>;

/// Keys that belong to frontends, not to operators. Each is stored as `__key__`, and can be read
/// under both spellings.
pub(super) const HIDDEN_KEYS: [&str; 5] =
    ["ctx_group", "lr_mult", "wd_mult", "force_mirroring", "mirror_stage"];

pub(super) fn hidden(key: &str) -> String {
    format!("__{key}__")
}

pub(super) fn stored_key(key: &str) -> String {
    if HIDDEN_KEYS.contains(&key) { hidden(key) } else { key.into() }
}

/// With a repeated key the first wins.
pub(super) fn to_map(attributes: &Attributes) -> Result<AttributeMap> {
    let entry = |&(key, value): &(&str, &str)| {
        let for_an_input =
            HIDDEN_KEYS.iter().any(|hidden| key.len() > hidden.len() && key.ends_with(hidden));
        ensure!(
            !for_an_input,
            "attribute '{key}' is not allowed: set it on the input's own variable instead"
        );
        Ok((stored_key(key), value.to_owned()))
    };
    attributes.iter().rev().map(entry).collect()
}

/// Rewrites NumPy scalars in attributes as plain numbers. NumPy 2 may print the tuple `(-1, 6)` as
/// `(-1, np.int64(6))`, which MXNet cannot read. A user's annotations, and the arguments of a
/// user's operator, are text and stay as they are.
pub(super) fn with_plain_numbers(
    mut attributes: AttributeMap, operator: Option<&Operator>,
) -> AttributeMap {
    let has_parameters = operator.is_some_and(|operator| operator.name() != "Custom");
    for (key, value) in &mut attributes {
        if key == "__shape__" || has_parameters && !key.starts_with("__") {
            *value = plain_numbers(std::mem::take(value));
        }
    }
    attributes
}

/// Rewrites one value. Text that is anything but numbers in brackets stays as it is.
fn plain_numbers(text: String) -> String {
    fn plain(item: &str) -> Option<&str> {
        let bare = without_numpy(item);
        let is_literal = matches!(bare, "" | "None" | "True" | "False");
        (is_literal || bare.parse::<f64>().is_ok()).then_some(bare)
    }
    let item = |item: &str| {
        let inner = item.trim_start_matches([' ', '(', '[']);
        // The item's own brackets are balanced, and any others close the tuples around it.
        let own = inner.find('(').and_then(|_| inner.find(')')).map_or(0, |close| close + 1);
        let end = own.max(inner.trim_end_matches([' ', ')', ']']).len());
        Some([&item[..item.len() - inner.len()], plain(&inner[..end])?, &inner[end..]].concat())
    };
    let items = || text.split(',').map(item).collect::<Option<Vec<_>>>();
    text.contains("np.").then(items).flatten().map_or(text, |items| items.join(","))
}

/// The attributes in the form that operators parse.
pub(super) fn pairs(attributes: &AttributeMap) -> Vec<(&str, &str)> {
    attributes.iter().map(|(key, value)| (key.as_str(), value.as_str())).collect()
}

/// Parses an attribute. Returns `None` if it is missing, or if its text is `None`.
pub(super) fn parsed<T: Param>(attributes: &AttributeMap, key: &str) -> Result<Option<T>> {
    let parse = |text: &String| {
        Option::<T>::parse(text).ok_or_else(|| err!("invalid attribute {key}='{text}'"))
    };
    attributes.get(key).map_or(Ok(None), parse)
}

pub(super) fn in_both_spellings(attributes: &AttributeMap) -> impl Iterator<Item = (&str, &str)> {
    attributes.iter().flat_map(|(key, value)| {
        let bare = key.strip_prefix("__").and_then(|key| key.strip_suffix("__"));
        let keys = [key.as_str()].into_iter().chain(bare.filter(|bare| HIDDEN_KEYS.contains(bare)));
        keys.map(|key| (key, value.as_str()))
    })
}
