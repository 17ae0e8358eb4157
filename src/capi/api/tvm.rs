//! What MXNet declares when it is built with TVM's operators. mxrs has none of those and exports
//! neither function, so a call fails to link.

use std::ffi::{c_char, c_int};

#[repr(C)]
pub struct OtherOptionEntity {
    pub val: c_int,
}

#[repr(C)]
pub struct OtherOptionSpace {
    pub entities: *mut OtherOptionEntity,
    pub entities_size: c_int,
}

#[repr(C)]
pub struct ConfigSpace {
    pub entity_map_size: c_int,
    pub entity_map_key: *mut *mut c_char,
    pub entity_map_val: *mut OtherOptionEntity,
    pub space_map_size: c_int,
    pub space_map_key: *mut *mut c_char,
    pub space_map_val: *mut OtherOptionSpace,
}

#[repr(C)]
pub struct ConfigSpaces {
    pub spaces_size: c_int,
    pub spaces_key: *mut *mut c_char,
    pub spaces_val: *mut ConfigSpace,
}

unsafe extern "C" {
    pub fn MXLoadTVMOp(libpath: *const c_char) -> c_int;
    pub fn MXLoadTVMConfig(config: ConfigSpaces) -> c_int;
}
