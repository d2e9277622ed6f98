//! What tells one simulator from another, so that labels are never reused across them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use twox_hash::XxHash64;

/// Named digests. The content itself is not kept, since a command line may hold a password.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    code: BTreeMap<String, String>,
    state: BTreeMap<String, String>,
}

impl Identity {
    /// Adds something that the simulator is made of, such as its command line or a script.
    pub fn add_code(&mut self, name: impl Into<String>, content: &[u8]) {
        self.code.insert(name.into(), digest(content));
    }

    /// Adds something that may be a setting or may be the simulator's own log. It counts until a run changes it.
    pub fn add_state(&mut self, name: impl Into<String>, content: &[u8]) {
        self.state.insert(name.into(), digest(content));
    }

    /// The name of a part of `self` that `now` lacks or has otherwise.
    pub(super) fn difference(&self, now: &Self) -> Option<String> {
        let changed = |then: &BTreeMap<String, String>, now: &BTreeMap<String, String>| {
            then.iter().find(|(name, digest)| now.get(*name) != Some(digest)).map(|(name, _)| name.clone())
        };
        changed(&self.code, &now.code).or_else(|| changed(&self.state, &now.state))
    }

    pub(super) fn has_state(&self) -> bool {
        !self.state.is_empty()
    }

    /// Drops the state that running has changed, and tells whether there was any.
    pub(super) fn forget_changed_state(&mut self, now: &Self) -> bool {
        let before = self.state.len();
        self.state.retain(|name, digest| now.state.get(name) == Some(digest));
        self.state.len() < before
    }
}

fn digest(content: &[u8]) -> String {
    format!("{:016x}", XxHash64::oneshot(0, content))
}
