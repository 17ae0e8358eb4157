//! Catches a C++ exception, which Rust cannot do by itself: one that reaches it ends the process.
//!
//! The call is made from a small frame whose personality routine claims every foreign exception. The
//! unwinder then runs the C++ destructors, and resumes in that frame as if the call had returned.

/// Whether [`catch`] works on this system. Elsewhere an exception passes through it.
pub const CAN_CATCH: bool = cfg!(target_os = "linux");

/// Runs `call`, and returns `None` if it throws. A panic passes through.
pub fn catch<T>(call: impl FnOnce() -> T) -> Option<T> {
    let (mut call, mut result) = (Some(call), None);
    system::catch(&mut || result = call.take().map(|call| call()));
    result
}

#[cfg(not(target_os = "linux"))]
mod system {
    pub fn catch(call: &mut dyn FnMut()) {
        call();
    }
}

#[cfg(target_os = "linux")]
mod system {
    use std::arch::naked_asm;
    use std::ffi::{c_int, c_void};

    // The unwinder's interface, from the Itanium C++ ABI.
    const SEARCH_PHASE: c_int = 1;
    const FORCE_UNWIND: c_int = 8;
    const HANDLER_FOUND: c_int = 6;
    const INSTALL_CONTEXT: c_int = 7;
    const CONTINUE_UNWIND: c_int = 8;

    unsafe extern "C" {
        fn _Unwind_SetGR(context: *mut c_void, register: c_int, value: *mut c_void);
        fn _Unwind_DeleteException(exception: *mut c_void);
    }

    type Body = extern "C-unwind" fn(&mut &mut dyn FnMut()) -> *mut c_void;

    pub fn catch(mut call: &mut dyn FnMut()) {
        extern "C-unwind" fn body(call: &mut &mut dyn FnMut()) -> *mut c_void {
            call();
            std::ptr::null_mut()
        }

        let exception = frame(&mut call, body);
        if !exception.is_null() {
            // SAFETY: the exception has been caught, and is ours to free.
            unsafe { _Unwind_DeleteException(exception) };
        }
    }

    /// Returns what `body` does, or the exception that it throws.
    #[unsafe(naked)]
    extern "C-unwind" fn frame(call: &mut &mut dyn FnMut(), body: Body) -> *mut c_void {
        // 0x1b says that the routine's address is stored as a 32-bit offset.
        #[cfg(target_arch = "x86_64")]
        naked_asm!(
            ".cfi_startproc", ".cfi_personality 0x1b, {}",
            "push rax", ".cfi_def_cfa_offset 16",
            "call rsi",
            "pop rcx", ".cfi_def_cfa_offset 8",
            "ret", ".cfi_endproc",
            sym personality,
        );
        #[cfg(target_arch = "aarch64")]
        naked_asm!(
            ".cfi_startproc", ".cfi_personality 0x1b, {}",
            "stp x29, x30, [sp, #-16]!", ".cfi_def_cfa_offset 16", ".cfi_offset x29, -16", ".cfi_offset x30, -8",
            "blr x1",
            "ldp x29, x30, [sp], #16", ".cfi_def_cfa_offset 0", ".cfi_restore x29", ".cfi_restore x30",
            "ret", ".cfi_endproc",
            sym personality,
        );
    }

    unsafe extern "C" fn personality(
        _version: c_int, actions: c_int, class: u64, exception: *mut c_void, context: *mut c_void,
    ) -> c_int {
        let is_panic = [class.to_be_bytes(), class.to_le_bytes()].contains(b"MOZ\0RUST");
        if is_panic || actions & FORCE_UNWIND != 0 {
            return CONTINUE_UNWIND;
        }
        if actions & SEARCH_PHASE != 0 {
            return HANDLER_FOUND;
        }
        // SAFETY: the context is the unwinder's. Register 0 holds a result on both processors.
        unsafe { _Unwind_SetGR(context, 0, exception) };
        INSTALL_CONTEXT
    }
}
