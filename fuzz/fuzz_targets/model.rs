#![no_main]

use turaco_model::Model;
use turaco_model::{IntervalPredictor, Predictor, Request};
use twox_hash::XxHash64;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(model) = Model::from_bytes(&reseal(bytes).unwrap_or_else(|| bytes.to_vec())) else { return };
    let request = Request { extrapolate: true, gradients: true, paths: true };
    let row = turaco_fuzz::middle_row(&model.problem);
    let prediction = Predictor::new(&model).unwrap().predict(&row, request).unwrap();
    if model.has_intervals() {
        IntervalPredictor::new(&model).unwrap().around(&row, &prediction, 0.9).unwrap();
    }
});

/// Mends the header's length and the checksum, which would otherwise stop nearly every mutation.
fn reseal(bytes: &[u8]) -> Option<Vec<u8>> {
    let header = bytes.get(8..)?;
    let end = header.windows(3).rposition(|window| window == b"]}}")? + 3;
    let length = end + header[end..].iter().take_while(|&&byte| byte == b' ').count();
    let mut bytes = [&(length as u64).to_le_bytes(), header].concat();
    let (sealed, seal) = bytes.split_last_chunk_mut::<8>()?;
    *seal = XxHash64::oneshot(0, sealed).to_le_bytes();
    Some(bytes)
}
