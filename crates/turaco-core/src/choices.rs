//! Options that take one of a few words.

/// Declares an enum whose variants users name by a word.
#[macro_export]
macro_rules! choices {
    ($(#[$doc:meta])* $kind:ident { $($(#[$about:meta])* $variant:ident $name:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
        pub enum $kind { $($(#[$about])* #[serde(rename = $name)] $variant),+ }

        impl $kind {
            /// Every choice.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The word that users write.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),+ }
            }
        }

        impl std::str::FromStr for $kind {
            type Err = $crate::Error;

            fn from_str(name: &str) -> $crate::Result<Self> {
                let found = Self::ALL.iter().copied().find(|choice| choice.name().eq_ignore_ascii_case(name));
                found.ok_or_else(|| $crate::Error::options(format!("`{name}` is not one of {}", [$($name),+].join(", "))))
            }
        }
    };
}
