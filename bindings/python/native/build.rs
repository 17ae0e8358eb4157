//! On macOS, tells the linker that Python's own symbols are found at run time.

fn main() {
    pyo3_build_config::add_extension_module_link_args();
}
