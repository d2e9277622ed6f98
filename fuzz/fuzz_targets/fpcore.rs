#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| turaco_fuzz::read(bytes, turaco_front::Language::Fpcore));
