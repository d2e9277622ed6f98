//! What the functions of one file are called.

use super::drop_in::{check_signature, is_native, signature_for};
use super::names::{check_name, is_reserved};
use crate::options::{DEFAULT_NAME, Language};
use turaco_core::program::signature::Signature;
use turaco_core::{Error, Problem, Result, message, option};

pub(crate) struct Naming<'a> {
    /// The function that users call.
    pub name: String,
    /// The function on arrays that returns the flag. It is the same one, unless there is a signature to keep.
    pub core: String,
    pub(super) prefix: String,
    pub(super) signature: Option<&'a Signature>,
}

impl<'a> Naming<'a> {
    pub fn new(program: &'a Problem, language: Language, chosen: Option<&str>) -> Result<Self> {
        chosen.map(|name| check_name(name, language)).transpose()?;
        let signature = signature_for(program, language);
        signature.map(|signature| check_signature(signature, program)).transpose()?;
        let original =
            signature.filter(|signature| is_native(signature, language) || !is_reserved(&signature.name, language));
        let name = chosen.or(original.map(|signature| signature.name.as_str())).unwrap_or(DEFAULT_NAME).to_owned();
        let original = program.c_signature.as_ref().filter(|_| language == Language::C);
        let own = ["", "_batch", "_interval"].map(|suffix| format!("{name}{suffix}"));
        if original.is_some_and(|original| own.contains(&original.name)) {
            let problem = format!("the function cannot be named {name:?}, since the original has that name");
            return Err(Error::options(message![problem, "; choose another with ", option("name")]));
        }
        // GLSL reserves names with two underscores in a row.
        let prefix = name.trim_end_matches('_').to_owned();
        Ok(Self {
            core: if signature.is_some() { format!("{prefix}_core") } else { name.clone() },
            name,
            prefix,
            signature,
        })
    }
}
