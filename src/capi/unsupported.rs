//! The rest of MXNet's exports. They let every program link and load, and calling one is an error
//! that says what is missing.

use super::boundary::*;

macro_rules! unsupported {
    ($($feature:literal: $($name:ident)+;)+) => {$($(
        /// C's calling convention lets this ignore its arguments.
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> c_int {
            refuse(stringify!($name), $feature)
        }
    )+)+};
}

fn refuse(function: &str, feature: &str) -> c_int {
    guard(|| bail!("{function}: mxrs does not support {feature} yet"))
}

unsupported! {
    "data iterators and RecordIO":
        MXDataIterBeforeFirst MXDataIterCreateIter MXDataIterFree MXDataIterGetData
        MXDataIterGetIndex MXDataIterGetLabel MXDataIterGetPadNum MXDataIterNext
        MXRecordIOReaderCreate MXRecordIOReaderFree MXRecordIOReaderReadRecord MXRecordIOReaderSeek
        MXRecordIOReaderTell MXRecordIOWriterCreate MXRecordIOWriterFree MXRecordIOWriterTell
        MXRecordIOWriterWriteRecord;
}
