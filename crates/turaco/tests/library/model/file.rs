use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use turaco_core::limits;
use turaco_model::Model;
use turaco_model::{Predictor, Request, Truth};
use twox_hash::XxHash64;

use super::{BRANCHY, KINDS, Kind, random_model, sample};

fn refusal(bytes: &[u8]) -> String {
    Model::from_bytes(bytes).map(drop).unwrap_err().to_string()
}

fn reseal(bytes: &mut [u8]) {
    let (sealed, seal) = bytes.split_last_chunk_mut::<8>().unwrap();
    *seal = XxHash64::oneshot(0, sealed).to_le_bytes();
}

#[test]
fn a_saved_model_predicts_the_same_and_saves_the_same_bytes() {
    let folder = tempfile::tempdir().unwrap();
    for kind in KINDS {
        let (mut model, path) = (random_model(BRANCHY, kind), folder.path().join("model.safetensors"));
        let inputs = sample(&model.problem, 200, 0);
        (model.reference, model.truth) = (Some(turaco_model::Reference::Rows(inputs.clone())), Truth::Outside);
        model.save(&path).unwrap();
        let loaded = Model::load(&path).unwrap();
        assert_eq!(loaded.to_bytes().unwrap(), std::fs::read(&path).unwrap());
        assert_eq!((&loaded.regions, loaded.truth, &loaded.reference), (&model.regions, model.truth, &model.reference));
        let request = Request { gradients: true, paths: true, extrapolate: false };
        let [a, b] = [model, loaded].map(|model| Predictor::new(&model).unwrap().predict(&inputs, request).unwrap());
        assert_eq!(
            (a.outputs, a.gradients, a.paths.unwrap().distinct),
            (b.outputs, b.gradients, b.paths.unwrap().distinct)
        );
    }
}

#[test]
fn a_file_holds_no_folder_no_comment_and_no_unused_node() {
    let mut model = random_model(&format!("// from secret/notes.txt\n{BRANCHY}"), Kind::Kernel);
    model.problem.source.name = "secret/model.t".to_owned();
    let bytes = model.to_bytes().unwrap();
    assert!(!String::from_utf8_lossy(&bytes).contains("secret"));
    model.problem.graph.number(123.456);
    assert_eq!(model.to_bytes().unwrap(), bytes);
}

#[test]
fn each_kind_of_bad_file_is_named() {
    let bytes = random_model(BRANCHY, Kind::Kernel).to_bytes().unwrap();
    assert!((9..bytes.len()).step_by(97).all(|length| refusal(&bytes[..length]).contains("cut short")));
    assert!([&b""[..], BRANCHY.as_bytes()].iter().all(|bytes| refusal(bytes).contains("not a model file")));
    assert!(refusal(b"\x02\0\0\0\0\0\0\0{}").contains("not a Turaco model"));

    let (mut newer, key) = (bytes.clone(), br#"\"format\":2"#);
    newer[bytes.windows(key.len()).position(|window| window == key).unwrap() + key.len() - 1] = b'3';
    assert!(refusal(&newer).contains("has format 3"));

    let huge = tempfile::NamedTempFile::new().unwrap();
    huge.as_file().set_len(limits::MODEL_BYTES + 1).unwrap();
    assert!(Model::load(huge.path()).unwrap_err().to_string().contains("at most 256 MiB"));
}

#[test]
fn any_changed_bit_is_noticed_and_a_resealed_file_cannot_panic() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut loaded = 0;
    for kind in KINDS {
        let model = random_model(BRANCHY, kind);
        let (bytes, inputs) = (model.to_bytes().unwrap(), sample(&model.problem, 20, 0));
        let digits: Vec<usize> = (0..bytes.len()).filter(|&at| bytes[at].is_ascii_digit()).collect();
        for round in 0..600 {
            let mut changed = bytes.clone();
            match round % 3 {
                0 => changed[random.random_range(0..bytes.len())] ^= 1 << random.random_range(0..8),
                1 => changed[digits[random.random_range(0..digits.len())]] ^= random.random_range(1..8),
                // The graph and the sites come just before the checksum.
                _ => changed[bytes.len() - 4 * random.random_range(3..160)] ^= random.random_range(1..16),
            }
            assert!(Model::from_bytes(&changed).is_err());
            reseal(&mut changed);
            if let Ok(model) = Model::from_bytes(&changed) {
                let request = Request { gradients: true, paths: true, extrapolate: true };
                Predictor::new(&model).unwrap().predict(&inputs, request).unwrap();
                loaded += 1;
            }
        }
    }
    assert!(loaded > 100, "only {loaded} changed files reached the predictor");
}

#[test]
fn a_model_that_could_not_be_loaded_is_not_saved() {
    let (mut model, file) = (random_model(BRANCHY, Kind::Kernel), tempfile::NamedTempFile::new().unwrap());
    std::fs::write(file.path(), "old").unwrap();
    model.networks[0].outputs[0].scale = f64::NAN;
    assert!(model.save(file.path()).unwrap_err().to_string().contains("not finite"));
    assert_eq!(std::fs::read(file.path()).unwrap(), b"old");
}
