//! The committed header is what cbindgen makes of the sources.

use std::{env, fs};

const HEADER: &str = "include/wavelens.h";

#[test]
fn the_header_is_current() {
    let config = cbindgen::Config::from_file("cbindgen.toml").unwrap();
    let builder = cbindgen::Builder::new().with_config(config);
    let mut made = Vec::new();
    (builder.with_src("src/lib.rs").generate().unwrap()).write(&mut made);
    let made = String::from_utf8(made).unwrap();
    if env::var_os("WAVELENS_UPDATE_HEADER").is_some() {
        fs::write(HEADER, &made).unwrap();
    }
    assert!(
        fs::read_to_string(HEADER).unwrap().lines().eq(made.lines()),
        "{HEADER} is stale. Run this test with WAVELENS_UPDATE_HEADER=1, and raise \
         WAVELENS_ABI_VERSION if a released structure or function has changed"
    );
}
