//! Calls the C interface as a client would.

#![allow(unsafe_code)]

mod client;
mod functions;
mod header;
mod manual;
mod modules;
mod properties;

#[test]
fn no_description_makes_the_library_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    let runs = 3000;
    let is_accepted = |_: &u32| {
        let bytes: Vec<u8> = (0..300).map(|_| random.u8(..)).collect();
        properties::described_function(&bytes)
    };
    let accepted = (0..runs).filter(is_accepted).count();
    assert!((500..2500).contains(&accepted), "{accepted} of {runs}");
}

#[test]
fn no_damaged_module_makes_the_library_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    for sample in [modules::KERNEL.as_bytes().to_vec(), modules::shader()] {
        assert!(properties::module(&sample));
        for _ in 0..150 {
            let mut bytes = sample.clone();
            let [to, from] = [(); 2].map(|()| random.usize(..bytes.len()));
            bytes[to] = bytes[from];
            properties::module(&bytes);
        }
    }
}
