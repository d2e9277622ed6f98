//! Named arrays in a safetensors file, sealed by a checksum so that a changed bit cannot pass for a weight.

use std::collections::HashMap;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensorError, SafeTensors};
use twox_hash::XxHash64;

use super::corrupt::corrupt;
use turaco_core::{Error, Result};

/// Holds the XXH64 hash of every byte before it. Tensors lie in order of falling width, so as bytes it comes last.
const SEAL: &str = "checksum";
const SEAL_BYTES: usize = 8;

#[derive(Default)]
pub(crate) struct TensorWriter {
    tensors: Vec<(String, Dtype, Vec<usize>, Vec<u8>)>,
}

impl TensorWriter {
    pub fn numbers(&mut self, name: String, values: &[f64], shape: &[usize]) {
        let bytes = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        self.tensors.push((name, Dtype::F64, shape.to_vec(), bytes));
    }

    pub fn indices(&mut self, name: &str, values: Vec<u32>, width: usize) {
        let shape = vec![values.len() / width, width];
        self.tensors.push((
            name.to_owned(),
            Dtype::U32,
            shape,
            values.into_iter().flat_map(u32::to_le_bytes).collect(),
        ));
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

    pub fn numbers(&self, name: &str) -> Result<Vec<f64>> {
        Ok(self.data(name, Dtype::F64)?.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)).collect())
    }

    pub fn indices(&self, name: &str) -> Result<Vec<u32>> {
        Ok(self.data(name, Dtype::U32)?.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect())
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
