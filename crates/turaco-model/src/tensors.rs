//! Named arrays in a safetensors file, sealed by a checksum so that a changed bit cannot pass for a weight.

use std::collections::HashMap;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensorError, SafeTensors};
use twox_hash::XxHash64;

use super::corrupt::corrupt;
use turaco_core::{Error, Result};

/// Holds the XXH64 hash of every byte before it. Tensors lie in order of falling width, and unsigned
/// bytes come last. So that this is the only such tensor, other small numbers are stored as signed bytes.
const SEAL: &str = "checksum";
const SEAL_BYTES: usize = 8;

/// A kind of number that a tensor holds, little-endian.
pub(crate) trait Element: Sized {
    const DTYPE: Dtype;

    fn to_bytes(values: &[Self]) -> Vec<u8>;
    fn from_bytes(bytes: &[u8]) -> Vec<Self>;
}

macro_rules! elements {
    ($($number:ty: $dtype:ident),+) => {$(
        impl Element for $number {
            const DTYPE: Dtype = Dtype::$dtype;

            fn to_bytes(values: &[Self]) -> Vec<u8> {
                values.iter().flat_map(|value| value.to_le_bytes()).collect()
            }

            fn from_bytes(bytes: &[u8]) -> Vec<Self> {
                bytes.as_chunks().0.iter().map(|&bytes| Self::from_le_bytes(bytes)).collect()
            }
        }
    )+};
}

elements!(f64: F64, f32: F32, u32: U32, i32: I32, u8: I8);

#[derive(Default)]
pub(crate) struct TensorWriter {
    tensors: Vec<(String, Dtype, Vec<usize>, Vec<u8>)>,
}

impl TensorWriter {
    pub fn array<T: Element>(&mut self, name: String, values: &[T], shape: &[usize]) {
        self.tensors.push((name, T::DTYPE, shape.to_vec(), T::to_bytes(values)));
    }

    pub fn finish(mut self, metadata: HashMap<String, String>) -> Result<Vec<u8>> {
        self.tensors.push((SEAL.to_owned(), Dtype::U8, vec![SEAL_BYTES], vec![0; SEAL_BYTES]));
        let views = self
            .tensors
            .iter()
            .map(|(name, dtype, shape, bytes)| TensorView::new(*dtype, shape.clone(), bytes).map(|view| (name, view)));
        let mut bytes = (views.collect::<std::result::Result<Vec<_>, _>>())
            .and_then(|views| safetensors::serialize(views, Some(metadata)))
            .map_err(|error| Error::Model(format!("the model cannot be saved: {error}")))?;
        let sealed = bytes.len() - SEAL_BYTES;
        let checksum = XxHash64::oneshot(0, &bytes[..sealed]);
        bytes[sealed..].copy_from_slice(&checksum.to_le_bytes());
        Ok(bytes)
    }
}

pub(crate) struct TensorReader<'a> {
    bytes: &'a [u8],
    tensors: SafeTensors<'a>,
    metadata: HashMap<String, String>,
}

impl<'a> TensorReader<'a> {
    pub fn new(bytes: &'a [u8]) -> std::result::Result<Self, SafeTensorError> {
        let metadata = SafeTensors::read_metadata(bytes)?.1.metadata().clone().unwrap_or_default();
        Ok(Self { bytes, tensors: SafeTensors::deserialize(bytes)?, metadata })
    }

    pub fn metadata(&self, key: &str) -> Option<&str> {
        self.metadata.get(key).map(String::as_str)
    }

    pub fn has(&self, name: &str, dtype: Dtype) -> bool {
        self.data(name, dtype).is_ok()
    }

    pub fn array<T: Element>(&self, name: &str) -> Result<Vec<T>> {
        self.data(name, T::DTYPE).map(T::from_bytes)
    }

    /// Guards against accidents only: anyone can reseal a file, so nothing else may rely on this.
    pub fn verify(&self) -> Result<()> {
        let (seal, sealed) = (self.data(SEAL, Dtype::U8)?, &self.bytes[..self.bytes.len() - SEAL_BYTES]);
        if seal != XxHash64::oneshot(0, sealed).to_le_bytes() {
            return Err(corrupt("its checksum does not match"));
        }
        Ok(())
    }

    fn data(&self, name: &str, dtype: Dtype) -> Result<&'a [u8]> {
        let view = self.tensors.tensor(name).ok().filter(|view| view.dtype() == dtype);
        Ok(view.ok_or_else(|| corrupt(format!("it has no {dtype} tensor `{name}`")))?.data())
    }
}
