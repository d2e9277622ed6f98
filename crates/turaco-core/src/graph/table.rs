//! A list of constants that a computed index reads.

use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{Mutex, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Number;

/// Interned for the life of the process, so that a node stays a small value that any graph or tape can copy.
#[derive(Clone, Copy)]
pub struct Table(&'static Entries);

struct Entries {
    numbers: Box<[Number]>,
    digest: u64,
}

static TABLES: Mutex<FxHashMap<&[Number], Table>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

impl Table {
    pub fn new(values: impl IntoIterator<Item = f64>) -> Self {
        let numbers: Box<[Number]> = values.into_iter().map(Number::new).collect();
        let mut tables = TABLES.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&known) = tables.get(&*numbers) {
            return known;
        }
        let entries: &Entries = Box::leak(Box::new(Entries { digest: FxBuildHasher.hash_one(&numbers), numbers }));
        tables.insert(&entries.numbers, Self(entries));
        Self(entries)
    }

    pub fn values(self) -> impl ExactSizeIterator<Item = f64> + Clone {
        self.0.numbers.iter().map(|number| number.value())
    }

    /// The entry at `index`, rounded down. Outside the table it is NaN.
    #[inline]
    pub fn get(self, index: f64) -> f64 {
        self.0.numbers.get(index as usize).filter(|_| index >= 0.0).map_or(f64::NAN, |number| number.value())
    }
}

impl PartialEq for Table {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Table {}

impl Hash for Table {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.digest);
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_list().entries(self.values()).finish()
    }
}

impl Serialize for Table {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.numbers.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Table {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self::new(Vec::<Number>::deserialize(deserializer)?.into_iter().map(Number::value)))
    }
}
