// Generated from the C headers by bindings/generate.py; `make headers` updates it.

package mxrs

import com.sun.jna.{Library, Pointer}

trait LibMxnet extends Library {
  def MXGetLastError(): String
  def MXGetVersion(out: Pointer): Int
  def mxrs_report(out: Pointer): Int
  def MXLibInfoFeatures(features: Pointer, size: Pointer): Int
  def MXRandomSeed(seed: Int): Int
  def MXRandomSeedContext(seed: Int, dev_type: Int, dev_id: Int): Int
  def MXNotifyShutdown(): Int
  def MXSetNumOMPThreads(thread_num: Int): Int
  def MXEngineSetBulkSize(bulk_size: Int, prev_bulk_size: Pointer): Int
  def MXGetGPUCount(out: Pointer): Int
  def MXGetGPUMemoryInformation(dev: Int, free_mem: Pointer, total_mem: Pointer): Int
  def MXGetGPUMemoryInformation64(dev: Int, free_mem: Pointer, total_mem: Pointer): Int
  def MXStorageEmptyCache(dev_type: Int, dev_id: Int): Int
  def MXIsNumpyShape(curr: Pointer): Int
  def MXSetIsNumpyShape(is_np_shape: Int, prev: Pointer): Int
  def MXNDArrayCreateNone(out: Pointer): Int
  def MXNDArrayCreate(shape: Pointer, ndim: Int, dev_type: Int, dev_id: Int, delay_alloc: Int, out: Pointer): Int
  def MXNDArrayCreateEx(shape: Pointer, ndim: Int, dev_type: Int, dev_id: Int, delay_alloc: Int, dtype: Int, out: Pointer): Int
  def MXNDArrayCreateEx64(shape: Pointer, ndim: Int, dev_type: Int, dev_id: Int, delay_alloc: Int, dtype: Int, out: Pointer): Int
  def MXNDArrayFree(handle: Pointer): Int
  def MXShallowCopyNDArray(src: Pointer, out: Pointer): Int
  def MXNDArraySyncCopyFromCPU(handle: Pointer, data: Pointer, size: Long): Int
  def MXNDArraySyncCopyToCPU(handle: Pointer, data: Pointer, size: Long): Int
  def MXNDArraySyncCopyFromNDArray(handle_dst: Pointer, handle_src: Pointer, i: Int): Int
  def MXNDArrayWaitToRead(handle: Pointer): Int
  def MXNDArrayWaitToWrite(handle: Pointer): Int
  def MXNDArrayWaitAll(): Int
  def MXNDArraySlice(handle: Pointer, slice_begin: Int, slice_end: Int, out: Pointer): Int
  def MXNDArraySlice64(handle: Pointer, slice_begin: Long, slice_end: Long, out: Pointer): Int
  def MXNDArrayAt(handle: Pointer, idx: Int, out: Pointer): Int
  def MXNDArrayAt64(handle: Pointer, idx: Long, out: Pointer): Int
  def MXNDArrayReshape(handle: Pointer, ndim: Int, dims: Pointer, out: Pointer): Int
  def MXNDArrayReshape64(handle: Pointer, ndim: Int, dims: Pointer, reverse: Byte, out: Pointer): Int
  def MXNDArrayGetShape(handle: Pointer, out_dim: Pointer, out_pdata: Pointer): Int
  def MXNDArrayGetShapeEx(handle: Pointer, out_dim: Pointer, out_pdata: Pointer): Int
  def MXNDArrayGetShapeEx64(handle: Pointer, out_dim: Pointer, out_pdata: Pointer): Int
  def MXNDArrayGetData(handle: Pointer, out_pdata: Pointer): Int
  def MXNDArrayGetDType(handle: Pointer, out_dtype: Pointer): Int
  def MXNDArrayGetStorageType(handle: Pointer, out_storage_type: Pointer): Int
  def MXNDArrayGetContext(handle: Pointer, out_dev_type: Pointer, out_dev_id: Pointer): Int
  def MXNDArrayCreateSparseEx(storage_type: Int, shape: Pointer, ndim: Int, dev_type: Int, dev_id: Int, delay_alloc: Int, dtype: Int, num_aux: Int, aux_type: Pointer, aux_ndims: Pointer, aux_shape: Pointer, out: Pointer): Int
  def MXNDArrayCreateSparseEx64(storage_type: Int, shape: Pointer, ndim: Int, dev_type: Int, dev_id: Int, delay_alloc: Int, dtype: Int, num_aux: Int, aux_type: Pointer, aux_ndims: Pointer, aux_shape: Pointer, out: Pointer): Int
  def MXNDArrayGetAuxType(handle: Pointer, i: Int, out_type: Pointer): Int
  def MXNDArrayGetAuxNDArray(handle: Pointer, i: Int, out: Pointer): Int
  def MXNDArrayGetDataNDArray(handle: Pointer, out: Pointer): Int
  def MXNDArraySyncCheckFormat(handle: Pointer, full_check: Byte): Int
  def MXNDArraySave(fname: String, num_args: Int, args: Pointer, keys: Pointer): Int
  def MXNDArrayLoad(fname: String, out_size: Pointer, out_arr: Pointer, out_name_size: Pointer, out_names: Pointer): Int
  def MXNDArrayLoadFromBuffer(ndarray_buffer: Pointer, size: Long, out_size: Pointer, out_arr: Pointer, out_name_size: Pointer, out_names: Pointer): Int
  def MXNDArraySaveRawBytes(handle: Pointer, out_size: Pointer, out_buf: Pointer): Int
  def MXNDArrayLoadFromRawBytes(buf: Pointer, size: Long, out: Pointer): Int
  def MXListAllOpNames(out_size: Pointer, out_array: Pointer): Int
  def MXSymbolListAtomicSymbolCreators(out_size: Pointer, out_array: Pointer): Int
  def MXSymbolGetAtomicSymbolName(creator: Pointer, name: Pointer): Int
  def MXSymbolGetAtomicSymbolInfo(creator: Pointer, name: Pointer, description: Pointer, num_args: Pointer, arg_names: Pointer, arg_type_infos: Pointer, arg_descriptions: Pointer, key_var_num_args: Pointer, return_type: Pointer): Int
  def MXImperativeInvoke(creator: Pointer, num_inputs: Int, inputs: Pointer, num_outputs: Pointer, outputs: Pointer, num_params: Int, param_keys: Pointer, param_vals: Pointer): Int
  def MXImperativeInvokeEx(creator: Pointer, num_inputs: Int, inputs: Pointer, num_outputs: Pointer, outputs: Pointer, num_params: Int, param_keys: Pointer, param_vals: Pointer, out_stypes: Pointer): Int
  def MXAutogradSetIsRecording(is_recording: Int, prev: Pointer): Int
  def MXAutogradSetIsTraining(is_training: Int, prev: Pointer): Int
  def MXAutogradIsRecording(curr: Pointer): Int
  def MXAutogradIsTraining(curr: Pointer): Int
  def MXAutogradMarkVariables(num_var: Int, var_handles: Pointer, reqs_array: Pointer, grad_handles: Pointer): Int
  def MXAutogradComputeGradient(num_output: Int, output_handles: Pointer): Int
  def MXAutogradBackward(num_output: Int, output_handles: Pointer, ograd_handles: Pointer, retain_graph: Int): Int
  def MXAutogradBackwardEx(num_output: Int, output_handles: Pointer, ograd_handles: Pointer, num_variables: Int, var_handles: Pointer, retain_graph: Int, create_graph: Int, is_train: Int, grad_handles: Pointer, grad_stypes: Pointer): Int
  def MXNDArrayGetGrad(handle: Pointer, out: Pointer): Int
  def MXNDArrayDetach(handle: Pointer, out: Pointer): Int
  def MXNDArraySetGradState(handle: Pointer, state: Int): Int
  def MXNDArrayGetGradState(handle: Pointer, out: Pointer): Int
  def MXAutogradGetSymbol(handle: Pointer, out: Pointer): Int
  def MXSymbolCreateAtomicSymbol(creator: Pointer, num_param: Int, keys: Pointer, vals: Pointer, out: Pointer): Int
  def MXSymbolCreateVariable(name: String, out: Pointer): Int
  def MXSymbolCreateGroup(num_symbols: Int, symbols: Pointer, out: Pointer): Int
  def MXSymbolCompose(sym: Pointer, name: String, num_args: Int, keys: Pointer, args: Pointer): Int
  def MXSymbolFree(symbol: Pointer): Int
  def MXSymbolCreateFromFile(fname: String, out: Pointer): Int
  def MXSymbolCreateFromJSON(json: String, out: Pointer): Int
  def MXSymbolSaveToFile(symbol: Pointer, fname: String): Int
  def MXSymbolSaveToJSON(symbol: Pointer, out_json: Pointer): Int
  def MXSymbolPrint(symbol: Pointer, out_str: Pointer): Int
  def MXSymbolCopy(symbol: Pointer, out: Pointer): Int
  def MXShallowCopySymbol(src: Pointer, out: Pointer): Int
  def MXSymbolRemoveAmpCast(sym_handle: Pointer, ret_sym_handle: Pointer): Int
  def MXGenAtomicSymbolFromSymbol(sym_handle: Pointer, ret_sym_handle: Pointer): Int
  def MXSymbolGetInternals(symbol: Pointer, out: Pointer): Int
  def MXSymbolGetChildren(symbol: Pointer, out: Pointer): Int
  def MXSymbolGetOutput(symbol: Pointer, index: Int, out: Pointer): Int
  def MXSymbolGetNumOutputs(symbol: Pointer, output_count: Pointer): Int
  def MXSymbolGetInputSymbols(sym: Pointer, inputs: Pointer, input_size: Pointer): Int
  def MXSymbolCutSubgraph(sym: Pointer, inputs: Pointer, input_size: Pointer): Int
  def MXSymbolGetName(symbol: Pointer, out: Pointer, success: Pointer): Int
  def MXSymbolGetAttr(symbol: Pointer, key: String, out: Pointer, success: Pointer): Int
  def MXSymbolSetAttr(symbol: Pointer, key: String, value: String): Int
  def MXSymbolListAttr(symbol: Pointer, out_size: Pointer, out: Pointer): Int
  def MXSymbolListAttrShallow(symbol: Pointer, out_size: Pointer, out: Pointer): Int
  def MXSymbolListArguments(symbol: Pointer, out_size: Pointer, out_str_array: Pointer): Int
  def MXSymbolListAuxiliaryStates(symbol: Pointer, out_size: Pointer, out_str_array: Pointer): Int
  def MXSymbolListOutputs(symbol: Pointer, out_size: Pointer, out_str_array: Pointer): Int
  def MXSymbolInferShape(sym: Pointer, num_args: Int, keys: Pointer, arg_ind_ptr: Pointer, arg_shape_data: Pointer, in_shape_size: Pointer, in_shape_ndim: Pointer, in_shape_data: Pointer, out_shape_size: Pointer, out_shape_ndim: Pointer, out_shape_data: Pointer, aux_shape_size: Pointer, aux_shape_ndim: Pointer, aux_shape_data: Pointer, complete: Pointer): Int
  def MXSymbolInferShapeEx(sym: Pointer, num_args: Int, keys: Pointer, arg_ind_ptr: Pointer, arg_shape_data: Pointer, in_shape_size: Pointer, in_shape_ndim: Pointer, in_shape_data: Pointer, out_shape_size: Pointer, out_shape_ndim: Pointer, out_shape_data: Pointer, aux_shape_size: Pointer, aux_shape_ndim: Pointer, aux_shape_data: Pointer, complete: Pointer): Int
  def MXSymbolInferShapeEx64(sym: Pointer, num_args: Int, keys: Pointer, arg_ind_ptr: Pointer, arg_shape_data: Pointer, in_shape_size: Pointer, in_shape_ndim: Pointer, in_shape_data: Pointer, out_shape_size: Pointer, out_shape_ndim: Pointer, out_shape_data: Pointer, aux_shape_size: Pointer, aux_shape_ndim: Pointer, aux_shape_data: Pointer, complete: Pointer): Int
  def MXSymbolInferShapePartial(sym: Pointer, num_args: Int, keys: Pointer, arg_ind_ptr: Pointer, arg_shape_data: Pointer, in_shape_size: Pointer, in_shape_ndim: Pointer, in_shape_data: Pointer, out_shape_size: Pointer, out_shape_ndim: Pointer, out_shape_data: Pointer, aux_shape_size: Pointer, aux_shape_ndim: Pointer, aux_shape_data: Pointer, complete: Pointer): Int
  def MXSymbolInferShapePartialEx(sym: Pointer, num_args: Int, keys: Pointer, arg_ind_ptr: Pointer, arg_shape_data: Pointer, in_shape_size: Pointer, in_shape_ndim: Pointer, in_shape_data: Pointer, out_shape_size: Pointer, out_shape_ndim: Pointer, out_shape_data: Pointer, aux_shape_size: Pointer, aux_shape_ndim: Pointer, aux_shape_data: Pointer, complete: Pointer): Int
  def MXSymbolInferShapePartialEx64(sym: Pointer, num_args: Int, keys: Pointer, arg_ind_ptr: Pointer, arg_shape_data: Pointer, in_shape_size: Pointer, in_shape_ndim: Pointer, in_shape_data: Pointer, out_shape_size: Pointer, out_shape_ndim: Pointer, out_shape_data: Pointer, aux_shape_size: Pointer, aux_shape_ndim: Pointer, aux_shape_data: Pointer, complete: Pointer): Int
  def MXSymbolInferType(sym: Pointer, num_args: Int, keys: Pointer, arg_type_data: Pointer, in_type_size: Pointer, in_type_data: Pointer, out_type_size: Pointer, out_type_data: Pointer, aux_type_size: Pointer, aux_type_data: Pointer, complete: Pointer): Int
  def MXSymbolInferTypePartial(sym: Pointer, num_args: Int, keys: Pointer, arg_type_data: Pointer, in_type_size: Pointer, in_type_data: Pointer, out_type_size: Pointer, out_type_data: Pointer, aux_type_size: Pointer, aux_type_data: Pointer, complete: Pointer): Int
  def MXExecutorBind(symbol_handle: Pointer, dev_type: Int, dev_id: Int, len: Int, in_args: Pointer, arg_grad_store: Pointer, grad_req_type: Pointer, aux_states_len: Int, aux_states: Pointer, out: Pointer): Int
  def MXExecutorBindX(symbol_handle: Pointer, dev_type: Int, dev_id: Int, num_map_keys: Int, map_keys: Pointer, map_dev_types: Pointer, map_dev_ids: Pointer, len: Int, in_args: Pointer, arg_grad_store: Pointer, grad_req_type: Pointer, aux_states_len: Int, aux_states: Pointer, out: Pointer): Int
  def MXExecutorBindEX(symbol_handle: Pointer, dev_type: Int, dev_id: Int, num_map_keys: Int, map_keys: Pointer, map_dev_types: Pointer, map_dev_ids: Pointer, len: Int, in_args: Pointer, arg_grad_store: Pointer, grad_req_type: Pointer, aux_states_len: Int, aux_states: Pointer, shared_exec: Pointer, out: Pointer): Int
  def MXExecutorSimpleBind(symbol_handle: Pointer, dev_type: Int, dev_id: Int, num_g2c_keys: Int, g2c_keys: Pointer, g2c_dev_types: Pointer, g2c_dev_ids: Pointer, num_reqs: Int, req_names: Pointer, req_types: Pointer, num_shapes: Int, shape_names: Pointer, shape_data: Pointer, shape_idx: Pointer, num_dtypes: Int, dtype_names: Pointer, dtypes: Pointer, num_stypes: Int, stype_names: Pointer, stypes: Pointer, num_shared: Int, shared_names: Pointer, buffer_len: Pointer, buffer_names: Pointer, buffer_arrays: Pointer, new_buffer_names: Pointer, new_buffer_arrays: Pointer, num_in_args: Pointer, in_args: Pointer, arg_grads: Pointer, num_aux_states: Pointer, aux_states: Pointer, shared_exec: Pointer, out: Pointer): Int
  def MXExecutorSimpleBindEx(symbol_handle: Pointer, dev_type: Int, dev_id: Int, num_g2c_keys: Int, g2c_keys: Pointer, g2c_dev_types: Pointer, g2c_dev_ids: Pointer, num_reqs: Int, req_names: Pointer, req_types: Pointer, num_shapes: Int, shape_names: Pointer, shape_data: Pointer, shape_idx: Pointer, num_dtypes: Int, dtype_names: Pointer, dtypes: Pointer, num_stypes: Int, stype_names: Pointer, stypes: Pointer, num_shared: Int, shared_names: Pointer, buffer_len: Pointer, buffer_names: Pointer, buffer_arrays: Pointer, new_buffer_names: Pointer, new_buffer_arrays: Pointer, num_in_args: Pointer, in_args: Pointer, arg_grads: Pointer, num_aux_states: Pointer, aux_states: Pointer, shared_exec: Pointer, out: Pointer): Int
  def MXExecutorSimpleBindEx64(symbol_handle: Pointer, dev_type: Int, dev_id: Int, num_g2c_keys: Int, g2c_keys: Pointer, g2c_dev_types: Pointer, g2c_dev_ids: Pointer, num_reqs: Int, req_names: Pointer, req_types: Pointer, num_shapes: Int, shape_names: Pointer, shape_data: Pointer, shape_idx: Pointer, num_dtypes: Int, dtype_names: Pointer, dtypes: Pointer, num_stypes: Int, stype_names: Pointer, stypes: Pointer, num_shared: Int, shared_names: Pointer, buffer_len: Pointer, buffer_names: Pointer, buffer_arrays: Pointer, new_buffer_names: Pointer, new_buffer_arrays: Pointer, num_in_args: Pointer, in_args: Pointer, arg_grads: Pointer, num_aux_states: Pointer, aux_states: Pointer, shared_exec: Pointer, out: Pointer): Int
  def MXExecutorReshape(partial_shaping: Int, allow_up_sizing: Int, dev_type: Int, dev_id: Int, num_map_keys: Int, map_keys: Pointer, map_dev_types: Pointer, map_dev_ids: Pointer, num_shapes: Int, shape_names: Pointer, shape_data: Pointer, shape_idx: Pointer, num_in_args: Pointer, in_args: Pointer, arg_grads: Pointer, num_aux_states: Pointer, aux_states: Pointer, shared_exec: Pointer, out: Pointer): Int
  def MXExecutorReshapeEx(partial_shaping: Int, allow_up_sizing: Int, dev_type: Int, dev_id: Int, num_map_keys: Int, map_keys: Pointer, map_dev_types: Pointer, map_dev_ids: Pointer, num_shapes: Int, shape_names: Pointer, shape_data: Pointer, shape_idx: Pointer, num_in_args: Pointer, in_args: Pointer, arg_grads: Pointer, num_aux_states: Pointer, aux_states: Pointer, shared_exec: Pointer, out: Pointer): Int
  def MXExecutorFree(handle: Pointer): Int
  def MXExecutorPrint(handle: Pointer, out_str: Pointer): Int
  def MXExecutorForward(handle: Pointer, is_train: Int): Int
  def MXExecutorBackward(handle: Pointer, len: Int, head_grads: Pointer): Int
  def MXExecutorBackwardEx(handle: Pointer, len: Int, head_grads: Pointer, is_train: Int): Int
  def MXExecutorOutputs(handle: Pointer, out_size: Pointer, out: Pointer): Int
  def MXExecutorGetOptimizedSymbol(handle: Pointer, out: Pointer): Int
  def MXExecutorSetMonitorCallback(handle: Pointer, callback: Pointer, callback_handle: Pointer): Int
  def MXExecutorSetMonitorCallbackEX(handle: Pointer, callback: Pointer, callback_handle: Pointer, monitor_all: Byte): Int
  def MXCreateCachedOp(handle: Pointer, out: Pointer): Int
  def MXCreateCachedOpEx(handle: Pointer, num_flags: Int, keys: Pointer, vals: Pointer, out: Pointer): Int
  def MXCreateCachedOpEX(handle: Pointer, num_flags: Int, keys: Pointer, vals: Pointer, out: Pointer, thread_safe: Byte): Int
  def MXFreeCachedOp(handle: Pointer): Int
  def MXInvokeCachedOp(handle: Pointer, num_inputs: Int, inputs: Pointer, num_outputs: Pointer, outputs: Pointer): Int
  def MXInvokeCachedOpEx(handle: Pointer, num_inputs: Int, inputs: Pointer, num_outputs: Pointer, outputs: Pointer, out_stypes: Pointer): Int
  def MXCachedOpRegisterOpHook(handle: Pointer, callback: Pointer, monitor_all: Byte): Int
  def MXKVStoreCreate(kind: String, out: Pointer): Int
  def MXKVStoreFree(handle: Pointer): Int
  def MXKVStoreSetGradientCompression(handle: Pointer, num_params: Int, keys: Pointer, vals: Pointer): Int
  def MXKVStoreSetUpdater(handle: Pointer, updater: Pointer, updater_handle: Pointer): Int
  def MXKVStoreSetUpdaterEx(handle: Pointer, updater: Pointer, str_updater: Pointer, updater_handle: Pointer): Int
  def MXKVStoreGetType(handle: Pointer, kind: Pointer): Int
  def MXKVStoreGetRank(handle: Pointer, ret: Pointer): Int
  def MXKVStoreGetGroupSize(handle: Pointer, ret: Pointer): Int
  def MXKVStoreGetNumDeadNode(handle: Pointer, node_id: Int, number: Pointer, timeout_sec: Int): Int
  def MXKVStoreBarrier(handle: Pointer): Int
  def MXKVStoreSetBarrierBeforeExit(handle: Pointer, barrier_before_exit: Int): Int
  def MXKVStoreRunServer(handle: Pointer, controller: Pointer, controller_handle: Pointer): Int
  def MXKVStoreSendCommmandToServers(handle: Pointer, cmd_id: Int, cmd_body: String): Int
  def MXInitPSEnv(num_vars: Int, keys: Pointer, vals: Pointer): Int
  def MXKVStoreIsWorkerNode(ret: Pointer): Int
  def MXKVStoreIsServerNode(ret: Pointer): Int
  def MXKVStoreIsSchedulerNode(ret: Pointer): Int
  def MXKVStoreInit(handle: Pointer, num: Int, keys: Pointer, vals: Pointer): Int
  def MXKVStoreInitEx(handle: Pointer, num: Int, keys: Pointer, vals: Pointer): Int
  def MXKVStorePush(handle: Pointer, num: Int, keys: Pointer, vals: Pointer, priority: Int): Int
  def MXKVStorePushEx(handle: Pointer, num: Int, keys: Pointer, vals: Pointer, priority: Int): Int
  def MXKVStorePull(handle: Pointer, num: Int, keys: Pointer, vals: Pointer, priority: Int): Int
  def MXKVStorePullEx(handle: Pointer, num: Int, keys: Pointer, vals: Pointer, priority: Int): Int
  def MXKVStorePullWithSparse(handle: Pointer, num: Int, keys: Pointer, vals: Pointer, priority: Int, ignore_sparse: Byte): Int
  def MXKVStorePullWithSparseEx(handle: Pointer, num: Int, keys: Pointer, vals: Pointer, priority: Int, ignore_sparse: Byte): Int
  def MXKVStorePullRowSparse(handle: Pointer, num: Int, keys: Pointer, vals: Pointer, row_ids: Pointer, priority: Int): Int
  def MXKVStorePullRowSparseEx(handle: Pointer, num: Int, keys: Pointer, vals: Pointer, row_ids: Pointer, priority: Int): Int
  def MXKVStoreBroadcast(handle: Pointer, vnum: Int, vkeys: Pointer, onum: Int, okeys: Pointer, vals: Pointer, outs: Pointer, priority: Int): Int
  def MXKVStoreBroadcastEx(handle: Pointer, vnum: Int, vkeys: Pointer, onum: Int, okeys: Pointer, vals: Pointer, outs: Pointer, priority: Int): Int
  def MXKVStorePushPull(handle: Pointer, vnum: Int, vkeys: Pointer, onum: Int, okeys: Pointer, vals: Pointer, outs: Pointer, priority: Int): Int
  def MXKVStorePushPullEx(handle: Pointer, vnum: Int, vkeys: Pointer, onum: Int, okeys: Pointer, vals: Pointer, outs: Pointer, priority: Int): Int
  def MXListDataIters(out_size: Pointer, out_array: Pointer): Int
  def MXDataIterGetIterInfo(creator: Pointer, name: Pointer, description: Pointer, num_args: Pointer, arg_names: Pointer, arg_type_infos: Pointer, arg_descriptions: Pointer): Int
  def MXDataIterCreateIter(creator: Pointer, num_param: Int, keys: Pointer, vals: Pointer, out: Pointer): Int
  def MXDataIterFree(handle: Pointer): Int
  def MXDataIterNext(handle: Pointer, out: Pointer): Int
  def MXDataIterBeforeFirst(handle: Pointer): Int
  def MXDataIterGetData(handle: Pointer, out: Pointer): Int
  def MXDataIterGetLabel(handle: Pointer, out: Pointer): Int
  def MXDataIterGetIndex(handle: Pointer, out_index: Pointer, out_size: Pointer): Int
  def MXDataIterGetPadNum(handle: Pointer, pad: Pointer): Int
  def MXRecordIOWriterCreate(uri: String, out: Pointer): Int
  def MXRecordIOWriterFree(handle: Pointer): Int
  def MXRecordIOWriterWriteRecord(handle: Pointer, buf: String, size: Long): Int
  def MXRecordIOWriterTell(handle: Pointer, pos: Pointer): Int
  def MXRecordIOReaderCreate(uri: String, out: Pointer): Int
  def MXRecordIOReaderFree(handle: Pointer): Int
  def MXRecordIOReaderReadRecord(handle: Pointer, buf: Pointer, size: Pointer): Int
  def MXRecordIOReaderSeek(handle: Pointer, pos: Long): Int
  def MXRecordIOReaderTell(handle: Pointer, pos: Pointer): Int
  def MXCustomFunctionRecord(num_inputs: Int, inputs: Pointer, num_outputs: Int, outputs: Pointer, callbacks: Pointer): Int
  def MXCustomOpRegister(op_type: String, creator: Pointer): Int
  def MXLoadLib(path: String, verbose: Int): Int
  def MXQuantizeSymbol(sym_handle: Pointer, ret_sym_handle: Pointer, dev_type: Pointer, num_excluded_sym_names: Int, excluded_sym_names: Pointer, num_excluded_op_names: Int, excluded_op_names: Pointer, num_offline: Int, offline_params: Pointer, quantized_dtype: String, calib_quantize: Byte, quantize_mode: String, quantize_granularity: String, out_num_calib_names: Pointer, out_calib_names: Pointer): Int
  def MXSetCalibTableToQuantizedSymbol(qsym_handle: Pointer, num_layers: Int, layer_names: Pointer, low_quantiles: Pointer, high_quantiles: Pointer, ret_sym_handle: Pointer): Int
  def MXReducePrecisionSymbol(sym_handle: Pointer, ret_sym_handle: Pointer, num_args: Int, arg_type_data: Pointer, num_ind_ptr: Int, ind_ptr: Pointer, target_dtype: Pointer, cast_optional_params: Int, num_target_dtype_op_names: Int, num_fp32_op_names: Int, num_widest_dtype_op_names: Int, num_conditional_fp32_op_names: Int, num_excluded_symbols: Int, num_model_params: Int, target_dtype_op_names: Pointer, fp32_op_names: Pointer, widest_dtype_op_names: Pointer, conditional_fp32_op_names: Pointer, excluded_symbols: Pointer, conditional_param_names: Pointer, conditional_param_vals: Pointer, model_param_names: Pointer, arg_names: Pointer): Int
  def MXGenBackendSubgraph(sym_handle: Pointer, backend: String, ret_sym_handle: Pointer): Int
  def MXOptimizeForBackend(sym_handle: Pointer, backend_name: String, dev_type: Int, ret_sym_handle: Pointer, args_len: Int, in_args_handle: Pointer, aux_len: Int, in_aux_handle: Pointer, num_options: Int, keys: Pointer, vals: Pointer, num_input_shapes: Int, input_shape_names: Pointer, input_shape_data: Pointer, input_shape_idx: Pointer, num_input_dtypes: Int, input_dtype_names: Pointer, input_dtypes: Pointer, num_input_stypes: Int, input_stype_names: Pointer, input_stypes: Pointer, skip_infer: Byte, new_args_cnt: Pointer, new_args_handle: Pointer, new_arg_names_handle: Pointer, new_aux_cnt: Pointer, new_aux_handle: Pointer, new_aux_names_handle: Pointer): Int
  def MXNDArrayToDLPack(handle: Pointer, out_dlpack: Pointer): Int
  def MXNDArrayFromDLPack(dlpack: Pointer, out_handle: Pointer): Int
  def MXNDArrayFromDLPackEx(dlpack: Pointer, transient_handle: Byte, out_handle: Pointer): Int
  def MXNDArrayCallDLPackDeleter(dlpack: Pointer): Int
  def MXNDArrayGetSharedMemHandle(handle: Pointer, shared_pid: Pointer, shared_id: Pointer): Int
  def MXNDArrayCreateFromSharedMem(shared_pid: Int, shared_id: Int, shape: Pointer, ndim: Int, dtype: Int, out: Pointer): Int
  def MXNDArrayCreateFromSharedMemEx(shared_pid: Int, shared_id: Int, shape: Pointer, ndim: Int, dtype: Int, out: Pointer): Int
  def MXRtcCudaModuleCreate(source: String, num_options: Int, options: Pointer, num_exports: Int, exports: Pointer, out: Pointer): Int
  def MXRtcCudaModuleFree(handle: Pointer): Int
  def MXRtcCudaKernelCreate(handle: Pointer, name: String, num_args: Int, is_ndarray: Pointer, is_const: Pointer, arg_types: Pointer, out: Pointer): Int
  def MXRtcCudaKernelFree(handle: Pointer): Int
  def MXRtcCudaKernelCall(handle: Pointer, dev_id: Int, args: Pointer, grid_dim_x: Int, grid_dim_y: Int, grid_dim_z: Int, block_dim_x: Int, block_dim_y: Int, block_dim_z: Int, shared_mem: Int): Int
  def MXSetProfilerConfig(num_params: Int, keys: Pointer, vals: Pointer): Int
  def MXSetProcessProfilerConfig(num_params: Int, keys: Pointer, vals: Pointer, kvstore: Pointer): Int
  def MXSetProfilerState(state: Int): Int
  def MXSetProcessProfilerState(state: Int, profile_process: Int, kvstore: Pointer): Int
  def MXProfilePause(paused: Int): Int
  def MXProcessProfilePause(paused: Int, profile_process: Int, kvstore: Pointer): Int
  def MXDumpProfile(finished: Int): Int
  def MXDumpProcessProfile(finished: Int, profile_process: Int, kvstore: Pointer): Int
  def MXAggregateProfileStatsPrint(out_str: Pointer, reset: Int): Int
  def MXAggregateProfileStatsPrintEx(out_str: Pointer, reset: Int, format: Int, sort_by: Int, ascending: Int): Int
  def MXProfileCreateDomain(domain: String, out: Pointer): Int
  def MXProfileCreateTask(domain: Pointer, name: String, out: Pointer): Int
  def MXProfileCreateFrame(domain: Pointer, name: String, out: Pointer): Int
  def MXProfileCreateEvent(name: String, out: Pointer): Int
  def MXProfileCreateCounter(domain: Pointer, name: String, out: Pointer): Int
  def MXProfileDestroyHandle(handle: Pointer): Int
  def MXProfileDurationStart(handle: Pointer): Int
  def MXProfileDurationStop(handle: Pointer): Int
  def MXProfileSetCounter(handle: Pointer, value: Long): Int
  def MXProfileAdjustCounter(handle: Pointer, value: Long): Int
  def MXProfileSetMarker(domain: Pointer, name: String, scope: String): Int
  def MXListFunctions(out_size: Pointer, out_array: Pointer): Int
  def MXGetFunction(name: String, out: Pointer): Int
  def MXFuncGetInfo(fun: Pointer, name: Pointer, description: Pointer, num_args: Pointer, arg_names: Pointer, arg_type_infos: Pointer, arg_descriptions: Pointer, return_type: Pointer): Int
  def MXFuncDescribe(fun: Pointer, num_use_vars: Pointer, num_scalars: Pointer, num_mutate_vars: Pointer, type_mask: Pointer): Int
  def MXFuncInvoke(fun: Pointer, use_vars: Pointer, scalar_args: Pointer, mutate_vars: Pointer): Int
  def MXFuncInvokeEx(fun: Pointer, use_vars: Pointer, scalar_args: Pointer, mutate_vars: Pointer, num_params: Int, param_keys: Pointer, param_vals: Pointer): Int
  def MXRtcCreate(name: Pointer, num_input: Int, num_output: Int, input_names: Pointer, output_names: Pointer, inputs: Pointer, outputs: Pointer, kernel: Pointer, out: Pointer): Int
  def MXRtcPush(handle: Pointer, num_input: Int, num_output: Int, inputs: Pointer, outputs: Pointer, grid_x: Int, grid_y: Int, grid_z: Int, block_x: Int, block_y: Int, block_z: Int): Int
  def MXRtcFree(handle: Pointer): Int
  def MXSymbolGrad(sym: Pointer, num_wrt: Int, wrt: Pointer, out: Pointer): Int
  def MXEnginePushAsync(async_func: Pointer, func_param: Pointer, deleter: Pointer, ctx_handle: Pointer, const_vars: Pointer, num_const_vars: Int, mutable_vars: Pointer, num_mutable_vars: Int, prop_handle: Pointer, priority: Int, opr_name: String, wait: Byte): Int
  def MXEnginePushSync(sync_func: Pointer, func_param: Pointer, deleter: Pointer, ctx_handle: Pointer, const_vars: Pointer, num_const_vars: Int, mutable_vars: Pointer, num_mutable_vars: Int, prop_handle: Pointer, priority: Int, opr_name: String): Int
  def MXEnginePushAsyncND(async_func: Pointer, func_param: Pointer, deleter: Pointer, ctx_handle: Pointer, const_nds: Pointer, num_const_nds: Int, mutable_nds: Pointer, num_mutable_nds: Int, prop_handle: Pointer, priority: Int, opr_name: String, wait: Byte): Int
  def MXEnginePushSyncND(sync_func: Pointer, func_param: Pointer, deleter: Pointer, ctx_handle: Pointer, const_nds: Pointer, num_const_nds: Int, mutable_nds: Pointer, num_mutable_nds: Int, prop_handle: Pointer, priority: Int, opr_name: String): Int
  def MXPredCreate(symbol_json_str: String, param_bytes: Pointer, param_size: Int, dev_type: Int, dev_id: Int, num_input_nodes: Int, input_keys: Pointer, input_shape_indptr: Pointer, input_shape_data: Pointer, out: Pointer): Int
  def MXPredCreateEx(symbol_json_str: String, param_bytes: Pointer, param_size: Int, dev_type: Int, dev_id: Int, num_input_nodes: Int, input_keys: Pointer, input_shape_indptr: Pointer, input_shape_data: Pointer, num_dtypes: Int, dtype_names: Pointer, dtypes: Pointer, out: Pointer): Int
  def MXPredCreatePartialOut(symbol_json_str: String, param_bytes: Pointer, param_size: Int, dev_type: Int, dev_id: Int, num_input_nodes: Int, input_keys: Pointer, input_shape_indptr: Pointer, input_shape_data: Pointer, num_output_nodes: Int, output_keys: Pointer, out: Pointer): Int
  def MXPredCreateMultiThread(symbol_json_str: String, param_bytes: Pointer, param_size: Int, dev_type: Int, dev_id: Int, num_input_nodes: Int, input_keys: Pointer, input_shape_indptr: Pointer, input_shape_data: Pointer, num_threads: Int, out: Pointer): Int
  def MXPredReshape(num_input_nodes: Int, input_keys: Pointer, input_shape_indptr: Pointer, input_shape_data: Pointer, handle: Pointer, out: Pointer): Int
  def MXPredGetOutputShape(handle: Pointer, index: Int, shape_data: Pointer, shape_ndim: Pointer): Int
  def MXPredGetOutputType(handle: Pointer, out_index: Int, out_dtype: Pointer): Int
  def MXPredSetInput(handle: Pointer, key: String, data: Pointer, size: Int): Int
  def MXPredForward(handle: Pointer): Int
  def MXPredPartialForward(handle: Pointer, step: Int, step_left: Pointer): Int
  def MXPredGetOutput(handle: Pointer, index: Int, data: Pointer, size: Int): Int
  def MXPredSetMonitorCallback(handle: Pointer, callback: Pointer, callback_handle: Pointer, monitor_all: Byte): Int
  def MXPredFree(handle: Pointer): Int
  def MXNDListCreate(nd_file_bytes: String, nd_file_size: Int, out: Pointer, out_length: Pointer): Int
  def MXNDListGet(handle: Pointer, index: Int, out_key: Pointer, out_data: Pointer, out_shape: Pointer, out_ndim: Pointer): Int
  def MXNDListFree(handle: Pointer): Int
  def NNAPISetLastError(msg: String): Unit
  def NNGetOpHandle(op_name: String, op_out: Pointer): Int
  def NNGetOpInfo(op: Pointer, real_name: Pointer, description: Pointer, num_doc_args: Pointer, arg_names: Pointer, arg_type_infos: Pointer, arg_descriptions: Pointer, return_type: Pointer): Int
  def NNSymbolSetAttrs(symbol: Pointer, num_param: Int, keys: Pointer, values: Pointer): Int
  def NNSymbolListAttrs(symbol: Pointer, recursive_option: Int, out_size: Pointer, out: Pointer): Int
  def NNSymbolListInputNames(symbol: Pointer, option: Int, out_size: Pointer, out_str_array: Pointer): Int
  def NNSymbolListInputVariables(symbol: Pointer, option: Int, out_size: Pointer, out_sym_array: Pointer): Int
  def NNAddControlDeps(handle: Pointer, src_dep: Pointer): Int
  def NNGraphCreate(symbol: Pointer, graph: Pointer): Int
  def NNGraphFree(handle: Pointer): Int
  def NNGraphGetSymbol(graph: Pointer, symbol: Pointer): Int
  def NNGraphSetJSONAttr(handle: Pointer, key: String, json_value: String): Int
  def NNGraphGetJSONAttr(handle: Pointer, key: String, json_out: Pointer, success: Pointer): Int
  def NNGraphSetNodeEntryListAttr_(handle: Pointer, key: String, list: Pointer): Int
  def NNGraphApplyPasses(src: Pointer, num_pass: Int, pass_names: Pointer, dst: Pointer): Int
  def NNGetLastError(): String
  def NNListAllOpNames(out_size: Pointer, out_array: Pointer): Int
  def NNListUniqueOps(out_size: Pointer, out_array: Pointer): Int
  def NNSymbolCreateAtomicSymbol(op: Pointer, num_param: Int, keys: Pointer, vals: Pointer, out: Pointer): Int
  def NNSymbolCreateVariable(name: String, out: Pointer): Int
  def NNSymbolCreateGroup(num_symbols: Int, symbols: Pointer, out: Pointer): Int
  def NNSymbolCompose(sym: Pointer, name: String, num_args: Int, keys: Pointer, args: Pointer): Int
  def NNSymbolFree(symbol: Pointer): Int
  def NNSymbolCopy(symbol: Pointer, out: Pointer): Int
  def NNSymbolPrint(symbol: Pointer, out_str: Pointer): Int
  def NNSymbolGetAttr(symbol: Pointer, key: String, out: Pointer, success: Pointer): Int
  def NNSymbolListOutputNames(symbol: Pointer, out_size: Pointer, out_str_array: Pointer): Int
  def NNSymbolGetNumOutputs(symbol: Pointer, output_count: Pointer): Int
  def NNSymbolGetInternals(symbol: Pointer, out: Pointer): Int
  def NNSymbolGetChildren(symbol: Pointer, out: Pointer): Int
  def NNSymbolGetOutput(symbol: Pointer, index: Int, out: Pointer): Int
}
