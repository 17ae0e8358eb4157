//! Extension libraries: users' compiled operators, which reach us through `extern "C"` functions.

mod abi;
mod call;
mod generators;
mod operator;
mod registration;

use std::path::Path;
use std::ptr::null;
use std::sync::Mutex;
use std::sync::atomic::{AtomicI32, Ordering};

use abi::Functions;
use base::platform::{exceptions, library};
use base::sync::lock;
use base::{Error, MXNET_VERSION};
use registration::Registration;

use super::boundary::*;

/// The version of the interface in MXNet 1.9.
const VERSION: c_int = 11;

/// The names of the loaded libraries' partitioners and graph passes.
static REWRITES: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// A loaded library. It is never unloaded.
struct Extension {
    functions: Functions,
    /// How many of its messages have been reported. It keeps them all.
    reported: AtomicI32,
}

/// Registers a library's operators, and returns their names. After a failure it has registered none.
pub unsafe fn load(path: &Path) -> Result<Vec<&'static str>> {
    ensure!(exceptions::CAN_CATCH, "extension libraries can be loaded only on Linux");
    let library = library::Library::new(path).map_err(|error| {
        let cause =
            std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
        err!("it cannot be loaded: {cause}")
    })?;
    let version = abi::find::<unsafe extern "C" fn() -> c_int>(&library, "_opVersion")?();
    ensure!(
        version == VERSION,
        "it was built for version {version} of the extension interface, and mxrs has {VERSION}: build \
         it with the lib_api.h of MXNet 1.9"
    );
    let functions = Functions::of(&library)?;
    std::mem::forget(library);
    let extension: &'static _ = Box::leak(Box::new(Extension { functions, reported: 0.into() }));
    extension.call("initialise", || (functions.initialize)(MXNET_VERSION))?;

    let operators = (0..(functions._opRegSize)()).map(|index| Registration::read(extension, index));
    let operators = operators.collect::<Result<Vec<_>>>()?;
    let rewrites = extension.rewrites()?;
    lock(&REWRITES).extend(rewrites);
    Ok(operators.into_iter().map(Registration::register).collect())
}

/// Fails if a loaded library has a partitioner or a graph pass of this name.
pub fn refuse_rewrite(name: &str) -> Result<()> {
    ensure!(
        !lock(&REWRITES).iter().any(|known| known == name),
        "'{name}' is a partitioner or a graph pass of an extension library, which mxrs does not run"
    );
    Ok(())
}

impl Extension {
    /// Calls into the library, which returns nonzero for success. `what` completes "it failed to".
    fn call(&self, what: &str, call: impl FnOnce() -> c_int) -> Result<()> {
        match exceptions::catch(call) {
            Some(0) => Err(self.failure(format!("the extension failed to {what}"))),
            Some(_) => Ok(()),
            None => {
                Err(self.failure(format!("the extension threw an exception, and failed to {what}")))
            }
        }
    }

    /// Adds the library's new messages to ours.
    fn failure(&self, mut message: String) -> Error {
        // SAFETY: the indices are below the count, and the library keeps each text.
        unsafe {
            let count = (self.functions._msgSize)();
            for index in self.reported.swap(count, Ordering::Relaxed)..count {
                let mut text = null();
                (self.functions._msgGet)(index, &mut text);
                let text = to_bytes(text, "message").map(String::from_utf8_lossy);
                message.extend([": ", text.unwrap_or_default().trim()]);
            }
        }
        err!("{message}")
    }

    unsafe fn rewrites(&self) -> Result<Vec<String>> {
        let Functions { _partRegSize, _partRegGetCount, _passRegSize, _passRegGet, .. } =
            self.functions;
        let mut names = vec![null(); to_count(_partRegSize(), "partitioners")?];
        (0..).zip(&mut names).for_each(|(index, name)| _ = _partRegGetCount(index, name));
        for index in 0.._passRegSize() {
            let (mut pass, mut name) = (None, null());
            _passRegGet(index, &mut pass, &mut name);
            names.push(name);
        }
        Ok(to_texts(&names, "names")?.into_iter().map(String::from).collect())
    }
}
