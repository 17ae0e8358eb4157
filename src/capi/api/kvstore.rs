//! Key-value stores. `keys` and `vals` are lists side by side, in which a key may repeat, as it
//! does for each GPU's copy of an array. A function that takes numbers as keys has an `Ex` twin
//! that takes names. Work takes effect in the order of the calls, so `priority` is ignored.

use std::ffi::CString;
use std::sync::Arc;

use engine::gate;
use tensor::Value;

use super::{
    KVStoreHandle, MXKVStoreServerController, MXKVStoreStrUpdater, MXKVStoreUpdater, NDArrayHandle,
    set_env,
};
use crate::capi::boundary::*;
use crate::kvstore::{self, KVStore, Key};
use crate::runtime::NDArray;

struct Store {
    store: KVStore,
    kind: CString,
}

impl Handle for Store {
    const NAME: &str = "KVStore";
}

/// A key as C spells it.
trait RawKey: Copy {
    unsafe fn key(self) -> Result<Key>;
}

impl RawKey for c_int {
    unsafe fn key(self) -> Result<Key> {
        Ok(Key::Number(self))
    }
}

impl RawKey for *const c_char {
    unsafe fn key(self) -> Result<Key> {
        Ok(Key::Name(to_text(self, "keys")?.into()))
    }
}

type Action = fn(&KVStore, &[(Key, Value)]) -> Result<()>;

/// A whole C function: each action in turn, on its keys and arrays.
unsafe fn act<K: RawKey>(
    handle: KVStoreHandle, actions: &[(Action, u32, *const K, *mut NDArrayHandle)],
) -> c_int {
    guard_for(Needs::Memory, || {
        actions.iter().try_for_each(|&(action, num, keys, vals)| {
            let entry = |(key, array): (&K, &NDArray)| Ok((key.key()?, array.value()?));
            let entries = list!(keys, num)?.iter().zip(get_all!(NDArray, vals, num)?).map(entry);
            action(&get!(Store, handle)?.store, &entries.collect::<Result<Vec<_>>>()?)
        })
    })
}

/// A store of a `kind`. "local" sums on the host, and "device" and "nccl" where the gradients are.
/// "dist_sync" and "dist_device_sync" also sum over the workers that mpirun has started.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXKVStoreCreate(kind: *const c_char, out: *mut KVStoreHandle) -> c_int {
    guard(|| {
        let kind = text!(kind)?.to_lowercase();
        out!(out)?.give(new_handle(Store { store: KVStore::new(&kind)?, kind: c_string(&kind) }))
    })
}

/// Frees a store, after its queued work.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXKVStoreFree(handle: KVStoreHandle) -> c_int {
    guard_for(Needs::Nothing, kvstore::settle) | free::<Store>(handle)
}

/// Makes a "device" or distributed store compress what is pushed. The parameters in `keys` and
/// `vals` are "type", which is "2bit", and "threshold".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXKVStoreSetGradientCompression(
    handle: KVStoreHandle, num_params: u32, keys: *mut *const c_char, vals: *mut *const c_char,
) -> c_int {
    guard(|| get!(Store, handle)?.store.set_compression(&pairs!(keys, vals, num_params)?))
}

/// Sets the function that updates a stored value from a pushed sum; NULL removes it.
/// `updater_handle` is the context that it receives, and may be NULL. It is called inside the push,
/// or with other workers by the next call of another kind. A key that is a name comes as its number
/// in the order of initialisation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXKVStoreSetUpdater(
    handle: KVStoreHandle, updater: MXKVStoreUpdater, updater_handle: *mut c_void,
) -> c_int {
    MXKVStoreSetUpdaterEx(handle, updater, None, updater_handle)
}

/// MXKVStoreSetUpdater, with `str_updater` for keys that are names. Either function may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXKVStoreSetUpdaterEx(
    handle: KVStoreHandle, updater: MXKVStoreUpdater, str_updater: MXKVStoreStrUpdater,
    updater_handle: *mut c_void,
) -> c_int {
    let context = updater_handle as usize;
    let update = move |key: &Key, position: usize, pushed: &Value, stored: &Value| {
        let (array, context) =
            (|value: &Value| new_handle(NDArray::from(value.clone())), context as *mut c_void);
        match (key, updater, str_updater) {
            (Key::Name(key), _, Some(update)) => {
                let (key, pushed, stored) = (c_string(key), array(pushed), array(stored));
                gate::outside(|| update(key.as_ptr(), pushed, stored, context));
            }
            (_, Some(update), _) => {
                let key = if let Key::Number(key) = key { *key } else { narrow(position)? };
                let (pushed, stored) = (array(pushed), array(stored));
                gate::outside(|| update(key, pushed, stored, context));
            }
            _ => bail!("the store has no updater for this kind of key"),
        }
        Ok(())
    };
    let given = updater.is_some() || str_updater.is_some();
    guard(|| {
        get!(Store, handle)
            .map(|store| store.store.set_updater(given.then(|| Arc::new(update) as _)))
    })
}

/// The store's kind, valid until it is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXKVStoreGetType(
    handle: KVStoreHandle, kind: *mut *const c_char,
) -> c_int {
    guard(|| out!(kind)?.give(get!(Store, handle)?.kind.as_ptr()))
}

/// This process's number among the workers, counted from 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXKVStoreGetRank(handle: KVStoreHandle, ret: *mut c_int) -> c_int {
    guard(|| out!(ret)?.set_number(get!(Store, handle)?.store.rank()))
}

/// The number of workers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXKVStoreGetGroupSize(handle: KVStoreHandle, ret: *mut c_int) -> c_int {
    guard(|| out!(ret)?.set_number(get!(Store, handle)?.store.worker_count()))
}

/// Sets `*number` to the number of workers that have died: 0, since a death ends the job. `node_id`
/// and `timeout_sec` are ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXKVStoreGetNumDeadNode(
    handle: KVStoreHandle, _node_id: c_int, number: *mut c_int, _timeout_sec: c_int,
) -> c_int {
    guard(|| get!(Store, handle).and(out!(number)?.give(0)))
}

/// Waits for the other workers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXKVStoreBarrier(handle: KVStoreHandle) -> c_int {
    guard(|| get!(Store, handle)?.store.barrier())
}

/// Has no effect: a worker always waits for the others at exit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXKVStoreSetBarrierBeforeExit(
    handle: KVStoreHandle, _barrier_before_exit: c_int,
) -> c_int {
    guard(|| get!(Store, handle).map(drop))
}

/// Would serve a store's workers. No store has servers, so it returns without calling `controller`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXKVStoreRunServer(
    handle: KVStoreHandle, _controller: MXKVStoreServerController, _controller_handle: *mut c_void,
) -> c_int {
    guard(|| get!(Store, handle).map(drop))
}

/// Would send a command to a store's servers, of which there are none. A `cmd_id` of 0 would give
/// them an optimiser, so a distributed store refuses it. `cmd_body` is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXKVStoreSendCommmandToServers(
    handle: KVStoreHandle, cmd_id: c_int, _cmd_body: *const c_char,
) -> c_int {
    guard(|| {
        ensure!(
            !get!(Store, handle)?.store.is_distributed || cmd_id != 0,
            "there are no servers to run an optimiser: set it as each worker's updater"
        );
        Ok(())
    })
}

/// Sets the environment variables `keys`, such as DMLC_ROLE, to `vals`. No other thread may be
/// reading the environment.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXInitPSEnv(
    num_vars: u32, keys: *mut *const c_char, vals: *mut *const c_char,
) -> c_int {
    guard(|| {
        pairs!(keys, vals, num_vars)?
            .into_iter()
            .try_for_each(|(key, value)| set_env(key, Some(value)))
    })
}

/// Whether DMLC_ROLE is `worker`, which is the default. While a distributed store exists it says
/// no, since frontends then run the store's optimiser themselves instead of sending it to servers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXKVStoreIsWorkerNode(ret: *mut c_int) -> c_int {
    guard(|| {
        out!(ret)?.give((kvstore::role() == "worker" && !kvstore::has_distributed_store()).into())
    })
}

/// Whether DMLC_ROLE is `server`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXKVStoreIsServerNode(ret: *mut c_int) -> c_int {
    guard(|| out!(ret)?.give((kvstore::role() == "server").into()))
}

/// Whether DMLC_ROLE is `scheduler`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXKVStoreIsSchedulerNode(ret: *mut c_int) -> c_int {
    guard(|| out!(ret)?.give((kvstore::role() == "scheduler").into()))
}

/// Stores a copy of each of the `num` arrays in `vals` under its key, which must be new. In a
/// distributed store, every worker gets the values of worker 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXKVStoreInit(
    handle: KVStoreHandle, num: u32, keys: *const c_int, vals: *mut NDArrayHandle,
) -> c_int {
    act(handle, &[(KVStore::init, num, keys, vals)])
}

/// MXKVStoreInit, with names as keys.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXKVStoreInitEx(
    handle: KVStoreHandle, num: u32, keys: *mut *const c_char, vals: *mut NDArrayHandle,
) -> c_int {
    act(handle, &[(KVStore::init, num, keys, vals)])
}

/// Sums the arrays in `vals` for each key. The sum goes to the updater, or without one replaces the
/// key's value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXKVStorePush(
    handle: KVStoreHandle, num: u32, keys: *const c_int, vals: *mut NDArrayHandle, _priority: c_int,
) -> c_int {
    act(handle, &[(KVStore::push, num, keys, vals)])
}

/// MXKVStorePush, with names as keys.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXKVStorePushEx(
    handle: KVStoreHandle, num: u32, keys: *mut *const c_char, vals: *mut NDArrayHandle,
    _priority: c_int,
) -> c_int {
    act(handle, &[(KVStore::push, num, keys, vals)])
}

/// Copies each key's value into its array in `vals`. Sparse arrays are skipped.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXKVStorePull(
    handle: KVStoreHandle, num: u32, keys: *const c_int, vals: *mut NDArrayHandle, _priority: c_int,
) -> c_int {
    act(handle, &[(KVStore::pull_dense, num, keys, vals)])
}

/// MXKVStorePull, with names as keys.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXKVStorePullEx(
    handle: KVStoreHandle, num: u32, keys: *mut *const c_char, vals: *mut NDArrayHandle,
    _priority: c_int,
) -> c_int {
    act(handle, &[(KVStore::pull_dense, num, keys, vals)])
}

/// MXKVStorePull, which skips sparse arrays only if `ignore_sparse` is true.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXKVStorePullWithSparse(
    handle: KVStoreHandle, num: u32, keys: *const c_int, vals: *mut NDArrayHandle,
    _priority: c_int, ignore_sparse: bool,
) -> c_int {
    act(
        handle,
        &[(if ignore_sparse { KVStore::pull_dense } else { KVStore::pull }, num, keys, vals)],
    )
}

/// MXKVStorePullWithSparse, with names as keys.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXKVStorePullWithSparseEx(
    handle: KVStoreHandle, num: u32, keys: *mut *const c_char, vals: *mut NDArrayHandle,
    _priority: c_int, ignore_sparse: bool,
) -> c_int {
    act(
        handle,
        &[(if ignore_sparse { KVStore::pull_dense } else { KVStore::pull }, num, keys, vals)],
    )
}

unsafe fn pull_rows<K: RawKey>(
    handle: KVStoreHandle, num: u32, keys: *const K, vals: *mut NDArrayHandle,
    row_ids: *const NDArrayHandle,
) -> c_int {
    guard(|| {
        let store = &get!(Store, handle)?.store;
        let arrays =
            get_all!(NDArray, vals, num)?.into_iter().zip(get_all!(NDArray, row_ids, num)?);
        list!(keys, num)?.iter().zip(arrays).try_for_each(|(key, (array, rows))| {
            store.pull_rows(&key.key()?, &array.value()?, &rows.tensor()?)
        })
    })
}

/// Copies some rows of each key's row-sparse value into its row-sparse array in `vals`. `row_ids`
/// has an array of row numbers for each key. They may repeat, and come in any order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXKVStorePullRowSparse(
    handle: KVStoreHandle, num: u32, keys: *const c_int, vals: *mut NDArrayHandle,
    row_ids: *const NDArrayHandle, _priority: c_int,
) -> c_int {
    pull_rows(handle, num, keys, vals, row_ids)
}

/// MXKVStorePullRowSparse, with names as keys.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXKVStorePullRowSparseEx(
    handle: KVStoreHandle, num: u32, keys: *mut *const c_char, vals: *mut NDArrayHandle,
    row_ids: *const NDArrayHandle, _priority: c_int,
) -> c_int {
    pull_rows(handle, num, keys, vals, row_ids)
}

/// MXKVStoreInit of the `vnum` `vkeys` from `vals`, then MXKVStorePull of the `onum` `okeys` into
/// `outs`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXKVStoreBroadcast(
    handle: KVStoreHandle, vnum: u32, vkeys: *const c_int, onum: u32, okeys: *const c_int,
    vals: *mut NDArrayHandle, outs: *mut NDArrayHandle, _priority: c_int,
) -> c_int {
    act(handle, &[(KVStore::init, vnum, vkeys, vals), (KVStore::pull_dense, onum, okeys, outs)])
}

/// MXKVStoreBroadcast, with names as keys.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXKVStoreBroadcastEx(
    handle: KVStoreHandle, vnum: u32, vkeys: *mut *const c_char, onum: u32,
    okeys: *mut *const c_char, vals: *mut NDArrayHandle, outs: *mut NDArrayHandle,
    _priority: c_int,
) -> c_int {
    act(handle, &[(KVStore::init, vnum, vkeys, vals), (KVStore::pull_dense, onum, okeys, outs)])
}

/// MXKVStorePush of the `vnum` `vkeys` from `vals`, then MXKVStorePull of the `onum` `okeys` into
/// `outs`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXKVStorePushPull(
    handle: KVStoreHandle, vnum: u32, vkeys: *const c_int, onum: u32, okeys: *const c_int,
    vals: *mut NDArrayHandle, outs: *mut NDArrayHandle, _priority: c_int,
) -> c_int {
    act(handle, &[(KVStore::push, vnum, vkeys, vals), (KVStore::pull_dense, onum, okeys, outs)])
}

/// MXKVStorePushPull, with names as keys.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MXKVStorePushPullEx(
    handle: KVStoreHandle, vnum: u32, vkeys: *mut *const c_char, onum: u32,
    okeys: *mut *const c_char, vals: *mut NDArrayHandle, outs: *mut NDArrayHandle,
    _priority: c_int,
) -> c_int {
    act(handle, &[(KVStore::push, vnum, vkeys, vals), (KVStore::pull_dense, onum, okeys, outs)])
}
