//! Reading and writing RecordIO files. A `uri` is the path of a local file.
//!
//! Any of it can wait for a pipe, so none holds off `fork`.

use engine::gate;

use super::RecordIOHandle;
use crate::capi::boundary::*;
use crate::io::{Exclusive, record};

type Writer = Exclusive<record::Writer>;
/// With the record that the caller last read.
type Reader = Exclusive<(record::Reader, Vec<u8>)>;

impl Handle for Writer {
    const NAME: &str = "RecordIO writer";
}

impl Handle for Reader {
    const NAME: &str = "RecordIO reader";
}

/// Creates or empties a file, for writing records to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXRecordIOWriterCreate(
    uri: *const c_char, out: *mut RecordIOHandle,
) -> c_int {
    guard(|| {
        let (out, path) = (out!(out)?, to_path(uri, "uri")?);
        out.give(new_handle(Writer::new(gate::outside(|| record::Writer::create(path))?)))
    })
}

/// Closes the file and frees the writer. If the file could not be stored this fails and frees
/// nothing, and a second call frees the writer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXRecordIOWriterFree(handle: RecordIOHandle) -> c_int {
    let finished = guard(|| {
        let writer = Writer::borrow_optional(handle, "handle")?;
        writer.map_or(Ok(()), |writer| writer.with(record::Writer::finish))
    });
    if finished == 0 { free::<Writer>(handle) } else { finished }
}

/// Appends the `size` bytes in `buf` as a record. They must be fewer than 2^29.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXRecordIOWriterWriteRecord(
    handle: RecordIOHandle, buf: *const c_char, size: usize,
) -> c_int {
    guard(|| {
        let record = to_slice(buf.cast(), size, "buf")?;
        get!(Writer, handle)?.with(|writer| writer.write(record))
    })
}

/// The offset in bytes that the next record will have.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXRecordIOWriterTell(handle: RecordIOHandle, pos: *mut usize) -> c_int {
    guard(|| out!(pos)?.set_number(get!(Writer, handle)?.with(|writer| Ok(writer.position()))?))
}

/// Opens a file of records.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXRecordIOReaderCreate(
    uri: *const c_char, out: *mut RecordIOHandle,
) -> c_int {
    guard(|| {
        let (out, path) = (out!(out)?, to_path(uri, "uri")?);
        let reader = gate::outside(|| record::Reader::open(path))?;
        out.give(new_handle(Reader::new((reader, Vec::new()))))
    })
}

/// Closes the file and frees the reader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXRecordIOReaderFree(handle: RecordIOHandle) -> c_int {
    free::<Reader>(handle)
}

/// The next record: `*buf` has `*size` bytes, which are valid until the reader's next read. `*buf`
/// is NULL at the end of the file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXRecordIOReaderReadRecord(
    handle: RecordIOHandle, buf: *mut *const c_char, size: *mut usize,
) -> c_int {
    guard(|| {
        let (buf, size) = (out!(buf)?, out!(size)?);
        get!(Reader, handle)?.with(|(reader, record)| {
            let found = reader.read(record)?;
            size.set(record.len());
            // This gives even an empty record an address, and lets text be read as a C string.
            record.push(0);
            buf.give(if found { record.as_ptr().cast() } else { std::ptr::null() })
        })
    })
}

/// Moves to the record at the offset `pos`, which one of the Tell functions gave.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXRecordIOReaderSeek(handle: RecordIOHandle, pos: usize) -> c_int {
    guard(|| get!(Reader, handle)?.with(|(reader, _)| reader.seek(pos as u64)))
}

/// The offset in bytes of the next record.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXRecordIOReaderTell(handle: RecordIOHandle, pos: *mut usize) -> c_int {
    guard(|| {
        out!(pos)?.set_number(get!(Reader, handle)?.with(|(reader, _)| Ok(reader.position()))?)
    })
}
