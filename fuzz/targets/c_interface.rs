#![no_main]

#[path = "../../crates/capi/tests/interface/client.rs"]
mod client;
#[path = "../../crates/capi/tests/interface/properties.rs"]
mod properties;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    properties::described_function(bytes);
    properties::module(bytes);
});
