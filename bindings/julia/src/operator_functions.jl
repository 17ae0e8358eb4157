# Generated from the registry by bindings/generate_operators.py; `make operators` updates it.

"""
    Activation(data; act_type)

Applies an activation function.

- `act_type`: The function. One of "relu", "sigmoid", "softrelu", "softsign", "tanh".
"""
@operator Activation(; act_type) "Activation"
const _npx_activation = Activation

"""
    BatchNorm(data, gamma, beta, moving_mean, moving_var; eps, momentum, fix_gamma, use_global_stats, output_mean_var, axis, cudnn_off, min_calib_range, max_calib_range)

Normalises each channel by its statistics over the batch.

- `eps`: Added to the variance. Default: 0.001.
- `momentum`: The share of the running statistics that each training step keeps. Default: 0.9.
- `fix_gamma`: Uses a scale of 1, whatever gamma is. Default: true.
- `use_global_stats`: Uses the running statistics in training too. Default: false.
- `output_mean_var`: Also returns the mean and the inverse standard deviation. Default: false.
- `axis`: The axis of the channels. Default: 1.
- `cudnn_off`: Has no effect. Default: false.
- `min_calib_range`: Has no effect on float data. Default: None.
- `max_calib_range`: Has no effect on float data. Default: None.
"""
@operator BatchNorm(; eps = omitted, momentum = omitted, fix_gamma = omitted, use_global_stats = omitted, output_mean_var = omitted, axis = omitted, cudnn_off = omitted, min_calib_range = omitted, max_calib_range = omitted) "BatchNorm"
const _npx_batch_norm = BatchNorm

"""
    BatchNorm_v1(data, gamma, beta; eps, momentum, fix_gamma, use_global_stats, output_mean_var)

BatchNorm with the channels on axis 1.

- `eps`: Added to the variance. Default: 0.001.
- `momentum`: The share of the running statistics that each training step keeps. Default: 0.9.
- `fix_gamma`: Uses a scale of 1, whatever gamma is. Default: true.
- `use_global_stats`: Uses the running statistics in training too. Default: false.
- `output_mean_var`: Also returns the mean and the variance. Default: false.
"""
@operator BatchNorm_v1(; eps = omitted, momentum = omitted, fix_gamma = omitted, use_global_stats = omitted, output_mean_var = omitted) "BatchNorm_v1"

"""
    BilinearSampler(data, grid; cudnn_off)

Interpolates images at a grid of points.

- `cudnn_off`: Has no effect. Default: None.
"""
@operator BilinearSampler(; cudnn_off = omitted) "BilinearSampler"

"""
    BlockGrad(data)

A copy through which no gradient flows.
"""
@operator BlockGrad() "BlockGrad"
const stop_gradient = BlockGrad
const _sparse_stop_gradient = BlockGrad

"""
    CTCLoss(data, label, data_lengths, label_lengths; use_data_lengths, use_label_lengths, blank_label)

The CTC loss of each example, from scores of shape (time, batch, class). It is 0 if the labels cannot fit.

- `use_data_lengths`: Takes the number of steps of each example from an input. Default: false.
- `use_label_lengths`: Takes the number of labels of each example from an input, instead of from the padding. Default: false.
- `blank_label`: The class that is the blank. Labels are padded with 0 if it is first, and -1 if last. One of "first", "last". Default: first.
"""
@operator CTCLoss(; use_data_lengths = omitted, use_label_lengths = omitted, blank_label = omitted) "CTCLoss"
const ctc_loss = CTCLoss
const _contrib_CTCLoss = CTCLoss
const _contrib_ctc_loss = CTCLoss

"""
    Cast(data; dtype)

Converts to another dtype; floats truncate.

- `dtype`: The result's dtype. One of "bfloat16", "bool", "float16", "float32", "float64", "int32", "int64", "int8", "uint8".
"""
@operator Cast(; dtype) "Cast"
const cast = Cast
const _npi_cast = Cast
const _npx_cast = Cast

"""
    Concat(data...; dim)

Joins arrays along an axis that they have.

- `dim`: The axis to join along. Default: 1.
"""
@operator Concat(; dim = omitted) "Concat"
const concat = Concat
const _sparse_concat = Concat

"""
    Convolution(data, weight, bias; kernel, stride, dilate, pad, num_filter, num_group, workspace, no_bias, cudnn_tune, cudnn_off, layout)

Correlates data with filters, over 1 to 3 spatial axes.

- `kernel`: The kernel's size along 1, 2 or 3 spatial axes.
- `stride`: The distance between windows; 1 by default. Default: [].
- `dilate`: The distance between the kernel's taps; 1 by default. Default: [].
- `pad`: The zeros added on both sides. Default: [].
- `num_filter`: The number of output channels.
- `num_group`: The number of groups of channels that are convolved apart. Default: 1.
- `workspace`: Has no effect. Default: 1024.
- `no_bias`: Leaves out the bias. Default: false.
- `cudnn_tune`: Has no effect. One of None, "fastest", "limited_workspace", "off". Default: None.
- `cudnn_off`: Has no effect. Default: false.
- `layout`: The order of the axes of data, weight and result; channels first by default. One of None, "NCDHW", "NCHW", "NCW", "NDHWC", "NHWC". Default: None.
"""
@operator Convolution(; kernel, stride = omitted, dilate = omitted, pad = omitted, num_filter, num_group = omitted, workspace = omitted, no_bias = omitted, cudnn_tune = omitted, cudnn_off = omitted, layout = omitted) "Convolution"
const _npx_convolution = Convolution

"""
    Convolution_v1(data, weight, bias; kernel, stride, dilate, pad, num_filter, num_group, workspace, no_bias, cudnn_tune, cudnn_off, layout)

Correlates data with filters, over 1 to 3 spatial axes.

- `kernel`: The kernel's size along 1, 2 or 3 spatial axes.
- `stride`: The distance between windows; 1 by default. Default: [].
- `dilate`: The distance between the kernel's taps; 1 by default. Default: [].
- `pad`: The zeros added on both sides. Default: [].
- `num_filter`: The number of output channels.
- `num_group`: The number of groups of channels that are convolved apart. Default: 1.
- `workspace`: Has no effect. Default: 1024.
- `no_bias`: Leaves out the bias. Default: false.
- `cudnn_tune`: Has no effect. One of None, "fastest", "limited_workspace", "off". Default: None.
- `cudnn_off`: Has no effect. Default: false.
- `layout`: The order of the axes of data, weight and result; channels first by default. One of None, "NCDHW", "NCHW", "NDHWC", "NHWC". Default: None.
"""
@operator Convolution_v1(; kernel, stride = omitted, dilate = omitted, pad = omitted, num_filter, num_group = omitted, workspace = omitted, no_bias = omitted, cudnn_tune = omitted, cudnn_off = omitted, layout = omitted) "Convolution_v1"

"""
    Correlation(data1, data2; kernel_size, max_displacement, stride1, stride2, pad_size, is_multiply)

Compares patches, with a channel per displacement.

- `kernel_size`: A patch's side, which is odd. Default: 1.
- `max_displacement`: The farthest that the second patch lies from the first, along each axis. Default: 1.
- `stride1`: The distance between patches of the first image. Default: 1.
- `stride2`: The distance between displacements. Default: 1.
- `pad_size`: The zeros added on every side. Default: 0.
- `is_multiply`: Averages products, instead of absolute differences. Default: true.
"""
@operator Correlation(; kernel_size = omitted, max_displacement = omitted, stride1 = omitted, stride2 = omitted, pad_size = omitted, is_multiply = omitted) "Correlation"

"""
    Crop(data...; offset, h_w, center_crop)

Cuts a rectangle from images of shape (batch, channel, y, x).

- `offset`: The first row and column that are kept. Default: [0,0].
- `h_w`: The result's height and width. Default: [0,0].
- `center_crop`: Keeps the middle, whatever offset is. Default: false.
"""
@operator Crop(; offset = omitted, h_w = omitted, center_crop = omitted) "Crop"

"""
    Custom(data...; op_type)

An operator that the frontend has defined.

- `op_type`: The name under which the operator was registered.
"""
@operator Custom(; op_type) "Custom"
const _npi_Custom = Custom

"""
    Deconvolution(data, weight, bias; kernel, stride, dilate, pad, adj, target_shape, num_filter, num_group, workspace, no_bias, cudnn_tune, cudnn_off, layout)

The transpose of a convolution.

- `kernel`: The kernel's size along 1, 2 or 3 spatial axes.
- `stride`: The factor by which the output is larger; 1 by default. Default: [].
- `dilate`: The distance between the kernel's taps; 1 by default. Default: [].
- `pad`: The positions cut from both sides of the output. Default: [].
- `adj`: The positions added to the far side of the output. Default: [].
- `target_shape`: The output's spatial sizes, which then decide pad and adj. Default: [].
- `num_filter`: The number of output channels.
- `num_group`: The number of groups of channels that are convolved apart. Default: 1.
- `workspace`: Has no effect. Default: 512.
- `no_bias`: Leaves out the bias. Default: true.
- `cudnn_tune`: Has no effect. One of None, "fastest", "limited_workspace", "off". Default: None.
- `cudnn_off`: Has no effect. Default: false.
- `layout`: The order of the axes of data, weight and result; channels first by default. One of None, "NCDHW", "NCHW", "NCW", "NDHWC", "NHWC". Default: None.
"""
@operator Deconvolution(; kernel, stride = omitted, dilate = omitted, pad = omitted, adj = omitted, target_shape = omitted, num_filter, num_group = omitted, workspace = omitted, no_bias = omitted, cudnn_tune = omitted, cudnn_off = omitted, layout = omitted) "Deconvolution"
const _npx_deconvolution = Deconvolution

"""
    Dropout(data; p, mode, axes, cudnn_off)

Zeroes random elements, and scales the rest to keep the mean.

- `p`: The probability of dropping an element. Default: 0.5.
- `mode`: Whether to drop elements outside training too. One of "always", "training". Default: training.
- `axes`: The axes along which elements are dropped together. Default: [].
- `cudnn_off`: Has no effect. Default: false.
"""
@operator Dropout(; p = omitted, mode = omitted, axes = omitted, cudnn_off = omitted) "Dropout"
const _npx_dropout = Dropout

"""
    Embedding(data, weight; input_dim, output_dim, dtype, sparse_grad)

The table's row for each index.

- `input_dim`: The number of rows in the table.
- `output_dim`: The length of each.
- `dtype`: The table's dtype, unless inference finds another. One of "bfloat16", "float16", "float32", "float64", "int32", "int64", "int8", "uint8". Default: float32.
- `sparse_grad`: Makes the table's gradient row-sparse. Default: false.
"""
@operator Embedding(; input_dim, output_dim, dtype = omitted, sparse_grad = omitted) "Embedding"
const _npx_embedding = Embedding
const _sparse_Embedding = Embedding

"""
    Flatten(data)

Merges all axes but the first.
"""
@operator Flatten() "Flatten"
const flatten = Flatten
const _npx_batch_flatten = Flatten

"""
    FullyConnected(data, weight, bias; num_hidden, no_bias, flatten)

The data times the transposed weight, plus the bias.

- `num_hidden`: The number of outputs for each example.
- `no_bias`: Leaves out the bias. Default: false.
- `flatten`: Treats all axes but the first as one; otherwise only the last is summed over. Default: true.
"""
@operator FullyConnected(; num_hidden, no_bias = omitted, flatten = omitted) "FullyConnected"
const _npx_fully_connected = FullyConnected
const _sparse_FullyConnected = FullyConnected

"""
    GridGenerator(data; transform_type, target_shape)

The grid of an affine transform or of a flow.

- `transform_type`: Whether the data are 2 by 3 matrices, or a flow in pixels of shape (batch, 2, y, x). One of "affine", "warp".
- `target_shape`: The grid's height and width, for affine. Default: [0,0].
"""
@operator GridGenerator(; transform_type, target_shape = omitted) "GridGenerator"

"""
    GroupNorm(data, gamma, beta; num_groups, eps, output_mean_var)

Normalises each group of channels of each example.

- `num_groups`: The number of groups of channels; gamma and beta have a value for each. Default: 1.
- `eps`: Added to the variance. Default: 1e-05.
- `output_mean_var`: Also returns the mean and the standard deviation. Default: false.
"""
@operator GroupNorm(; num_groups = omitted, eps = omitted, output_mean_var = omitted) "GroupNorm"

"""
    IdentityAttachKLSparseReg(data; sparseness_target, penalty, momentum)

The data, with a penalty on each unit's mean activation added to its gradient.

- `sparseness_target`: The mean activation that is aimed for. Default: 0.1.
- `penalty`: Scales the penalty. Default: 0.001.
- `momentum`: The share of the running mean that each training step keeps. Default: 0.9.
"""
@operator IdentityAttachKLSparseReg(; sparseness_target = omitted, penalty = omitted, momentum = omitted) "IdentityAttachKLSparseReg"

"""
    InstanceNorm(data, gamma, beta; eps)

Normalises each channel of each example.

- `eps`: Added to the variance. Default: 0.001.
"""
@operator InstanceNorm(; eps = omitted) "InstanceNorm"

"""
    L2Normalization(data; eps, mode)

Scales parts of the array to length 1.

- `eps`: Added to the sum of squares. Default: 1e-10.
- `mode`: What has length 1: the channels of a position, an example, or the space of a channel. One of "channel", "instance", "spatial". Default: instance.
"""
@operator L2Normalization(; eps = omitted, mode = omitted) "L2Normalization"

"""
    LRN(data; alpha, beta, knorm, nsize)

Divides each element by the energy of its neighbouring channels.

- `alpha`: Scales the mean of the squares. Default: 0.0001.
- `beta`: The divisor's exponent. Default: 0.75.
- `knorm`: Added to the scaled mean. Default: 2.
- `nsize`: The number of channels in a window; it must be odd.
"""
@operator LRN(; alpha = omitted, beta = omitted, knorm = omitted, nsize) "LRN"

"""
    LayerNorm(data, gamma, beta; axis, eps, output_mean_var)

Normalises each line along an axis by its own statistics.

- `axis`: The axis to normalise along. Default: -1.
- `eps`: Added to the variance. Default: 1e-05.
- `output_mean_var`: Also returns the mean and the standard deviation. Default: false.
"""
@operator LayerNorm(; axis = omitted, eps = omitted, output_mean_var = omitted) "LayerNorm"
const _npx_layer_norm = LayerNorm

"""
    LeakyReLU(data, gamma; act_type, slope, lower_bound, upper_bound)

Applies a rectifier that is not flat below zero.

- `act_type`: The function. One of "elu", "gelu", "leaky", "prelu", "rrelu", "selu". Default: leaky.
- `slope`: The slope below zero, for leaky and elu. Default: 0.25.
- `lower_bound`: The least random slope, for rrelu. Default: 0.125.
- `upper_bound`: The greatest random slope, for rrelu. Default: 0.334.
"""
@operator LeakyReLU(; act_type = omitted, slope = omitted, lower_bound = omitted, upper_bound = omitted) "LeakyReLU"
const _npx_leaky_relu = LeakyReLU

"""
    LinearRegressionOutput(data, label; grad_scale)

The data, with the gradient of the squared error.

- `grad_scale`: Scales the gradient. Default: 1.
"""
@operator LinearRegressionOutput(; grad_scale = omitted) "LinearRegressionOutput"
const _sparse_LinearRegressionOutput = LinearRegressionOutput

"""
    LogisticRegressionOutput(data, label; grad_scale)

A sigmoid, with the gradient of the cross-entropy.

- `grad_scale`: Scales the gradient. Default: 1.
"""
@operator LogisticRegressionOutput(; grad_scale = omitted) "LogisticRegressionOutput"
const _sparse_LogisticRegressionOutput = LogisticRegressionOutput

"""
    MAERegressionOutput(data, label; grad_scale)

The data, with the gradient of the absolute error.

- `grad_scale`: Scales the gradient. Default: 1.
"""
@operator MAERegressionOutput(; grad_scale = omitted) "MAERegressionOutput"
const _sparse_MAERegressionOutput = MAERegressionOutput

"""
    MakeLoss(data; grad_scale, valid_thresh, normalization)

The data, as a loss: its gradient is constant.

- `grad_scale`: Scales the gradient. Default: 1.
- `valid_thresh`: Elements above it count as valid. Default: 0.
- `normalization`: Divides the gradient by the number of rows along the last axis, by nothing, or by that of valid elements. One of "batch", "null", "valid". Default: null.
"""
@operator MakeLoss(; grad_scale = omitted, valid_thresh = omitted, normalization = omitted) "MakeLoss"

"""
    Pad(data; mode, pad_width, constant_value)

Adds a border along each axis.

- `mode`: What the border holds: one value, the nearest element, or the array's mirror image. One of "constant", "edge", "reflect".
- `pad_width`: The border's width before and after each axis in turn.
- `constant_value`: The value of a constant border. Default: 0.
"""
@operator Pad(; mode, pad_width, constant_value = omitted) "Pad"
const pad = Pad

"""
    Pooling(data; kernel, pool_type, global_pool, cudnn_off, pooling_convention, stride, pad, p_value, count_include_pad, layout)

The maximum, mean, sum or norm of each window.

- `kernel`: The window's size along 1, 2 or 3 spatial axes. Default: [].
- `pool_type`: What is taken of each window. One of "avg", "lp", "max", "sum". Default: max.
- `global_pool`: Uses one window that covers all of the space. Default: false.
- `cudnn_off`: Has no effect. Default: false.
- `pooling_convention`: valid drops a window that overhangs the far edge, full keeps it, and same starts one at every stride. One of "full", "same", "valid". Default: valid.
- `stride`: The distance between windows; 1 by default. Default: [].
- `pad`: The padding on both sides. Default: [].
- `p_value`: The exponent, for lp. Default: None.
- `count_include_pad`: Whether an average counts the padding; it does by default. Default: None.
- `layout`: The order of the axes; channels first by default. One of None, "NCDHW", "NCHW", "NCW", "NDHWC", "NHWC", "NWC". Default: None.
"""
@operator Pooling(; kernel = omitted, pool_type = omitted, global_pool = omitted, cudnn_off = omitted, pooling_convention = omitted, stride = omitted, pad = omitted, p_value = omitted, count_include_pad = omitted, layout = omitted) "Pooling"
const _npx_pooling = Pooling

"""
    Pooling_v1(data; kernel, pool_type, global_pool, pooling_convention, stride, pad)

The maximum, mean or sum of each window.

- `kernel`: The window's size along each spatial axis. Default: [].
- `pool_type`: What is taken of each window. An average always divides by the whole window. One of "avg", "max", "sum". Default: max.
- `global_pool`: Uses one window that covers all of the space. Default: false.
- `pooling_convention`: valid drops a window that overhangs the far edge, and full keeps it. One of "full", "valid". Default: valid.
- `stride`: The distance between windows; 1 by default. Default: [].
- `pad`: The zeros added on both sides, which count towards a maximum too. Default: [].
"""
@operator Pooling_v1(; kernel = omitted, pool_type = omitted, global_pool = omitted, pooling_convention = omitted, stride = omitted, pad = omitted) "Pooling_v1"

"""
    RNN(data, parameters, state, state_cell, sequence_length; state_size, num_layers, bidirectional, mode, p, state_outputs, projection_size, lstm_state_clip_min, lstm_state_clip_max, lstm_state_clip_nan, use_sequence_length)

Recurrent layers over data of shape (time, batch, size).

- `state_size`: The size of each layer's state.
- `num_layers`: The number of stacked layers.
- `bidirectional`: Also runs each layer backwards in time, and joins the two results. Default: false.
- `mode`: The kind of cell. One of "gru", "lstm", "rnn_relu", "rnn_tanh".
- `p`: The probability of dropout between layers. Default: 0.
- `state_outputs`: Also returns the final states. Default: false.
- `projection_size`: The size to which an LSTM projects its output. Default: None.
- `lstm_state_clip_min`: The lower bound of an LSTM's cell state. Default: None.
- `lstm_state_clip_max`: The upper bound of an LSTM's cell state. Default: None.
- `lstm_state_clip_nan`: Replaces NaN in a clipped cell state with the lower bound. Default: false.
- `use_sequence_length`: Takes each sequence's length from a last input; steps past it give 0 and keep the state. Default: false.
"""
@operator RNN(; state_size, num_layers, bidirectional = omitted, mode, p = omitted, state_outputs = omitted, projection_size = omitted, lstm_state_clip_min = omitted, lstm_state_clip_max = omitted, lstm_state_clip_nan = omitted, use_sequence_length = omitted) "RNN"
const _npx_rnn = RNN

"""
    ROIPooling(data, rois; pooled_size, spatial_scale)

Cuts each region into bins of whole pixels, and takes their maxima.

- `pooled_size`: The result's height and width.
- `spatial_scale`: What the regions' coordinates are multiplied by, to give pixels of the data.
"""
@operator ROIPooling(; pooled_size, spatial_scale) "ROIPooling"
const _npx_roi_pooling = ROIPooling

"""
    Reshape(data; shape, reverse, target_shape, keep_highest)

Gives the array a new shape.

- `shape`: The new sizes. 0 copies a size, -1 is inferred, -2 copies all the rest, -3 merges two sizes, and -4 splits one into the next two values. Default: [].
- `reverse`: Reads the special values from the right. Default: false.
- `target_shape`: Deprecated: the new sizes, where 0 is inferred. Default: [].
- `keep_highest`: Deprecated: keeps the first size, whatever `target_shape` says. Default: false.
"""
@operator Reshape(; shape = omitted, reverse = omitted, target_shape = omitted, keep_highest = omitted) "Reshape"
const reshape = Reshape

"""
    SVMOutput(data, label; margin, regularization_coefficient, use_linear)

The data, with the gradient of a one-against-all hinge loss.

- `margin`: The score past which an example gives no gradient. Default: 1.
- `regularization_coefficient`: Scales the gradient. Default: 1.
- `use_linear`: Uses the hinge loss, instead of its square. Default: false.
"""
@operator SVMOutput(; margin = omitted, regularization_coefficient = omitted, use_linear = omitted) "SVMOutput"

"""
    SequenceLast(data, sequence_length; use_sequence_length, axis)

The last step of each sequence.

- `use_sequence_length`: Takes each sequence's length from a second input; otherwise all are full. Default: false.
- `axis`: The axis of time, 0 or 1. The other of the two is the batch. Default: 0.
"""
@operator SequenceLast(; use_sequence_length = omitted, axis = omitted) "SequenceLast"

"""
    SequenceMask(data, sequence_length; use_sequence_length, value, axis)

Overwrites the steps past each sequence's end.

- `use_sequence_length`: Takes each sequence's length from a second input; otherwise all are full. Default: false.
- `value`: The value past each sequence's end. Default: 0.
- `axis`: The axis of time, 0 or 1. The other of the two is the batch. Default: 0.
"""
@operator SequenceMask(; use_sequence_length = omitted, value = omitted, axis = omitted) "SequenceMask"
const _npx_sequence_mask = SequenceMask

"""
    SequenceReverse(data, sequence_length; use_sequence_length, axis)

Reverses each sequence, leaving the steps past its end.

- `use_sequence_length`: Takes each sequence's length from a second input; otherwise all are full. Default: false.
- `axis`: The axis of time, 0 or 1. The other of the two is the batch. Default: 0.
"""
@operator SequenceReverse(; use_sequence_length = omitted, axis = omitted) "SequenceReverse"

"""
    SliceChannel(data; num_outputs, axis, squeeze_axis)

Splits the array into equal parts along an axis.

- `num_outputs`: The number of equal parts.
- `axis`: The axis to split. Default: 1.
- `squeeze_axis`: Removes that axis, which each part must have with size 1. Default: false.
"""
@operator SliceChannel(; num_outputs, axis = omitted, squeeze_axis = omitted) "SliceChannel"
const split = SliceChannel

"""
    SoftmaxActivation(data; mode)

Softmax over the channels or over the last axis.

- `mode`: The axis that sums to 1: axis 1 for channel, and the last for instance. One of "channel", "instance". Default: instance.
"""
@operator SoftmaxActivation(; mode = omitted) "SoftmaxActivation"

"""
    Softmax(data, label; grad_scale, ignore_label, multi_output, use_ignore, preserve_shape, normalization, out_grad, smooth_alpha)

Softmax, with the gradient of the cross-entropy.

- `grad_scale`: Scales the gradient. Default: 1.
- `ignore_label`: The label that use_ignore leaves out, and that is not counted as valid. Default: -1.
- `multi_output`: Classifies each position, with the classes on axis 1. Default: false.
- `use_ignore`: Gives no gradient for examples with ignore_label. Default: false.
- `preserve_shape`: Has the classes on the last axis, instead of on all axes but the first. Default: false.
- `normalization`: Divides the gradient by the number of examples, by nothing, or by that of valid labels. One of "batch", "null", "valid". Default: null.
- `out_grad`: Multiplies the gradient by the head gradient, which is otherwise ignored. Default: false.
- `smooth_alpha`: The probability that label smoothing moves to the other classes. Default: 0.
"""
@operator Softmax(; grad_scale = omitted, ignore_label = omitted, multi_output = omitted, use_ignore = omitted, preserve_shape = omitted, normalization = omitted, out_grad = omitted, smooth_alpha = omitted) "SoftmaxOutput"
const SoftmaxOutput = Softmax

"""
    SpatialTransformer(data, loc; target_shape, transform_type, sampler_type, cudnn_off)

Applies affine transforms to images.

- `target_shape`: The result's height and width. Default: [0,0].
- `transform_type`: The kind of transform. One of "affine".
- `sampler_type`: The kind of interpolation. One of "bilinear".
- `cudnn_off`: Has no effect. Default: None.
"""
@operator SpatialTransformer(; target_shape = omitted, transform_type, sampler_type, cudnn_off = omitted) "SpatialTransformer"

"""
    SwapAxis(data; dim1, dim2)

Exchanges two axes.

- `dim1`: One axis. Default: 0.
- `dim2`: The other. Default: 0.
"""
@operator SwapAxis(; dim1 = omitted, dim2 = omitted) "SwapAxis"
const swapaxes = SwapAxis
const _npi_swapaxes = SwapAxis

"""
    UpSampling(data...; scale, num_filter, sample_type, multi_input_mode, workspace)

Enlarges images by a whole factor.

- `scale`: The factor by which the first input grows.
- `num_filter`: Has no effect. Default: 0.
- `sample_type`: bilinear is a transposed convolution of each channel with a second input. One of "bilinear", "nearest".
- `multi_input_mode`: How several inputs are joined once they have one size, for nearest. One of "concat", "sum". Default: concat.
- `workspace`: Has no effect. Default: 512.
"""
@operator UpSampling(; scale, num_filter = omitted, sample_type, multi_input_mode = omitted, workspace = omitted) "UpSampling"

"""
    arange(; start, stop, step, repeat, infer_range, ctx, dtype)

Evenly spaced values in a half-open interval.

- `start`: The first value; without `stop`, the end of a range from 0.
- `stop`: The end, which is left out. Default: None.
- `step`: The distance between values. Default: 1.
- `repeat`: How often each value appears. Default: 1.
- `infer_range`: Without `stop`, takes the length from the result's consumers. Default: false.
- `ctx`: The device, such as cpu(0), in an imperative call.
- `dtype`: The result's dtype. One of "bfloat16", "float16", "float32", "float64", "int32", "int64", "int8", "uint8". Default: float32.
"""
@operator arange(; start, stop = omitted, step = omitted, repeat = omitted, infer_range = omitted, ctx = omitted, dtype = omitted) "_arange"
const _arange = arange

"""
    contrib_AdaptiveAvgPooling2D(data; output_size)

Averages windows that give a result of a chosen size.

- `output_size`: The result's height and width, or one value for both; 1 by default. Default: [].
"""
@operator contrib_AdaptiveAvgPooling2D(; output_size = omitted) "_contrib_AdaptiveAvgPooling2D"
const _contrib_AdaptiveAvgPooling2D = contrib_AdaptiveAvgPooling2D

"""
    contrib_BatchNormWithReLU(data, gamma, beta, moving_mean, moving_var; eps, momentum, fix_gamma, use_global_stats, output_mean_var, axis, cudnn_off, min_calib_range, max_calib_range)

BatchNorm, then ReLU.

- `eps`: Added to the variance. Default: 0.001.
- `momentum`: The share of the running statistics that each training step keeps. Default: 0.9.
- `fix_gamma`: Uses a scale of 1, whatever gamma is. Default: true.
- `use_global_stats`: Uses the running statistics in training too. Default: false.
- `output_mean_var`: Also returns the mean and the inverse standard deviation. Default: false.
- `axis`: The axis of the channels. Default: 1.
- `cudnn_off`: Has no effect. Default: false.
- `min_calib_range`: Has no effect on float data. Default: None.
- `max_calib_range`: Has no effect on float data. Default: None.
"""
@operator contrib_BatchNormWithReLU(; eps = omitted, momentum = omitted, fix_gamma = omitted, use_global_stats = omitted, output_mean_var = omitted, axis = omitted, cudnn_off = omitted, min_calib_range = omitted, max_calib_range = omitted) "_contrib_BatchNormWithReLU"
const _contrib_BatchNormWithReLU = contrib_BatchNormWithReLU

"""
    contrib_BilinearResize2D(data, like; height, width, scale_height, scale_width, mode, align_corners)

Resizes images by linear interpolation.

- `height`: The result's height, for mode size. Default: 1.
- `width`: The result's width, for mode size. Default: 1.
- `scale_height`: Gives the height as a multiple of the data's instead. Default: None.
- `scale_width`: Gives the width as a multiple of the data's instead. Default: None.
- `mode`: What decides the size: a second input, a scale that keeps odd sizes odd, the parameters above, or the nearest even or odd size. One of "like", "odd_scale", "size", "to_even_down", "to_even_up", "to_odd_down", "to_odd_up". Default: size.
- `align_corners`: Aligns the centres of the corner pixels, instead of the image's edges. Default: true.
"""
@operator contrib_BilinearResize2D(; height = omitted, width = omitted, scale_height = omitted, scale_width = omitted, mode = omitted, align_corners = omitted) "_contrib_BilinearResize2D"
const _contrib_BilinearResize2D = contrib_BilinearResize2D

"""
    contrib_DeformableConvolution(data, offset, weight, bias; kernel, stride, dilate, pad, num_filter, num_group, num_deformable_group, workspace, no_bias, layout)

A convolution that reads each tap at an offset.

- `kernel`: The kernel's height and width.
- `stride`: The distance between windows; 1 by default. Default: [].
- `dilate`: The distance between the kernel's taps; 1 by default. Default: [].
- `pad`: The zeros added on both sides. Default: [].
- `num_filter`: The number of output channels.
- `num_group`: The number of groups of channels that are convolved apart. Default: 1.
- `num_deformable_group`: The number of groups of channels that have offsets of their own. Default: 1.
- `workspace`: Has no effect. Default: 1024.
- `no_bias`: Leaves out the bias. Default: false.
- `layout`: The order of the axes, which can only be NCHW. One of None, "NCDHW", "NCHW", "NCW". Default: None.
"""
@operator contrib_DeformableConvolution(; kernel, stride = omitted, dilate = omitted, pad = omitted, num_filter, num_group = omitted, num_deformable_group = omitted, workspace = omitted, no_bias = omitted, layout = omitted) "_contrib_DeformableConvolution"
const _contrib_DeformableConvolution = contrib_DeformableConvolution

"""
    contrib_DeformablePSROIPooling(data, rois, trans; spatial_scale, output_dim, group_size, pooled_size, part_size, sample_per_part, trans_std, no_trans)

Averages points in bins of regions, by position, with each bin moved by an offset.

- `spatial_scale`: What the regions' coordinates are multiplied by, to give pixels of the data.
- `output_dim`: The result's channels.
- `group_size`: The side of the grid whose cells have channels of their own.
- `pooled_size`: The result's height and width.
- `part_size`: The side of the grid whose cells have offsets of their own; 0 means pooled_size. Default: 0.
- `sample_per_part`: The points that each bin averages, along each axis. Default: 1.
- `trans_std`: What the offsets are multiplied by, to give fractions of their region. Default: 0.
- `no_trans`: Leaves out the offsets. Default: false.
"""
@operator contrib_DeformablePSROIPooling(; spatial_scale, output_dim, group_size, pooled_size, part_size = omitted, sample_per_part = omitted, trans_std = omitted, no_trans = omitted) "_contrib_DeformablePSROIPooling"
const _contrib_DeformablePSROIPooling = contrib_DeformablePSROIPooling

"""
    contrib_ModulatedDeformableConvolution(data, offset, mask, weight, bias; kernel, stride, dilate, pad, num_filter, num_group, num_deformable_group, workspace, no_bias, im2col_step, layout)

A convolution that reads each tap at an offset, and scales it by a mask.

- `kernel`: The kernel's height and width.
- `stride`: The distance between windows; 1 by default. Default: [].
- `dilate`: The distance between the kernel's taps; 1 by default. Default: [].
- `pad`: The zeros added on both sides. Default: [].
- `num_filter`: The number of output channels.
- `num_group`: The number of groups of channels that are convolved apart. Default: 1.
- `num_deformable_group`: The number of groups of channels that have offsets and masks of their own. Default: 1.
- `workspace`: Has no effect. Default: 1024.
- `no_bias`: Leaves out the bias. Default: false.
- `im2col_step`: Has no effect. Default: 64.
- `layout`: The order of the axes, which can only be NCHW. One of None, "NCDHW", "NCHW", "NCW". Default: None.
"""
@operator contrib_ModulatedDeformableConvolution(; kernel, stride = omitted, dilate = omitted, pad = omitted, num_filter, num_group = omitted, num_deformable_group = omitted, workspace = omitted, no_bias = omitted, im2col_step = omitted, layout = omitted) "_contrib_ModulatedDeformableConvolution"
const _contrib_ModulatedDeformableConvolution = contrib_ModulatedDeformableConvolution

"""
    contrib_MultiBoxDetection(cls_prob, loc_pred, anchor; clip, threshold, background_id, nms_threshold, force_suppress, variances, nms_topk)

Detections (class, score, corners), in which a class of -1 marks those to ignore.

- `clip`: Cuts boxes to the image. Default: true.
- `threshold`: The least score of a detection. Default: 0.01.
- `background_id`: Has no effect: the background is class 0. Default: 0.
- `nms_threshold`: If in (0, 1], a box that overlaps a better one by this much is suppressed. Default: 0.5.
- `force_suppress`: Boxes of different classes suppress each other too. Default: false.
- `variances`: What the four deltas are multiplied by. Default: [0.1,0.1,0.2,0.2].
- `nms_topk`: If positive, all but so many of the best boxes are suppressed. Default: -1.
"""
@operator contrib_MultiBoxDetection(; clip = omitted, threshold = omitted, background_id = omitted, nms_threshold = omitted, force_suppress = omitted, variances = omitted, nms_topk = omitted) "_contrib_MultiBoxDetection"
const _contrib_MultiBoxDetection = contrib_MultiBoxDetection
const _npx_multibox_detection = contrib_MultiBoxDetection

"""
    contrib_MultiBoxPrior(data; sizes, ratios, clip, steps, offsets)

Anchors around each pixel of a feature map.

- `sizes`: The anchors' sides; each is used with the first ratio. Default: [1].
- `ratios`: The ratios of width to height; each is used with the first size. Default: [1].
- `clip`: Cuts anchors to the image. Default: false.
- `steps`: The distances between centres along y and x; unless positive, they span the image. Default: [-1,-1].
- `offsets`: Where the centre lies within a step, along y and x. Default: [0.5,0.5].
"""
@operator contrib_MultiBoxPrior(; sizes = omitted, ratios = omitted, clip = omitted, steps = omitted, offsets = omitted) "_contrib_MultiBoxPrior"
const _contrib_MultiBoxPrior = contrib_MultiBoxPrior
const _npx_multibox_prior = contrib_MultiBoxPrior

"""
    contrib_MultiBoxTarget(anchor, label, cls_pred; overlap_threshold, ignore_label, negative_mining_ratio, negative_mining_thresh, minimum_negative_samples, variances)

Matches anchors with labels (class, corners), of which a class of -1 ends the list.

- `overlap_threshold`: If positive, an anchor that overlaps a label by more than this is matched with it too. Default: 0.5.
- `ignore_label`: The class of the anchors that take no part in training. Default: -1.
- `negative_mining_ratio`: If positive, only the hardest background anchors take part: so many for each match. Default: -1.
- `negative_mining_thresh`: Those must overlap every label by less than this. Default: 0.5.
- `minimum_negative_samples`: The least number of those. Default: 0.
- `variances`: What the four deltas are divided by. Default: [0.1,0.1,0.2,0.2].
"""
@operator contrib_MultiBoxTarget(; overlap_threshold = omitted, ignore_label = omitted, negative_mining_ratio = omitted, negative_mining_thresh = omitted, minimum_negative_samples = omitted, variances = omitted) "_contrib_MultiBoxTarget"
const _contrib_MultiBoxTarget = contrib_MultiBoxTarget
const _npx_multibox_target = contrib_MultiBoxTarget

"""
    contrib_MultiProposal(cls_prob, bbox_pred, im_info; rpn_pre_nms_top_n, rpn_post_nms_top_n, threshold, rpn_min_size, scales, ratios, feature_stride, output_score, iou_loss)

The best regions of each image.

- `rpn_pre_nms_top_n`: Only so many of the best boxes take part in suppression; all unless positive. Default: 6000.
- `rpn_post_nms_top_n`: The regions for each image. If fewer are left, they repeat. Default: 300.
- `threshold`: A box goes if its intersection over union with a better one is above this. Default: 0.7.
- `rpn_min_size`: A box with a shorter side, before the image was scaled, gets a score of -1. Default: 16.
- `scales`: The anchors' sides, in multiples of feature_stride. Default: [4,8,16,32].
- `ratios`: The anchors' ratios of height to width. Default: [0.5,1,2].
- `feature_stride`: The image's pixels for each one of the feature map. Default: 16.
- `output_score`: Also returns the scores. Default: false.
- `iou_loss`: The deltas are added to the corners as they are. Default: false.
"""
@operator contrib_MultiProposal(; rpn_pre_nms_top_n = omitted, rpn_post_nms_top_n = omitted, threshold = omitted, rpn_min_size = omitted, scales = omitted, ratios = omitted, feature_stride = omitted, output_score = omitted, iou_loss = omitted) "_contrib_MultiProposal"
const _contrib_MultiProposal = contrib_MultiProposal

"""
    contrib_PSROIPooling(data, rois; spatial_scale, output_dim, pooled_size, group_size)

Averages bins of regions, by position.

- `spatial_scale`: What the regions' coordinates are multiplied by, to give pixels of the data.
- `output_dim`: The result's channels.
- `pooled_size`: The result's height and width.
- `group_size`: The side of the grid whose cells have channels of their own; 0 means pooled_size. Default: 0.
"""
@operator contrib_PSROIPooling(; spatial_scale, output_dim, pooled_size, group_size = omitted) "_contrib_PSROIPooling"
const _contrib_PSROIPooling = contrib_PSROIPooling

"""
    contrib_Proposal(cls_prob, bbox_pred, im_info; rpn_pre_nms_top_n, rpn_post_nms_top_n, threshold, rpn_min_size, scales, ratios, feature_stride, output_score, iou_loss)

The best regions of one image.

- `rpn_pre_nms_top_n`: Only so many of the best boxes take part in suppression; all unless positive. Default: 6000.
- `rpn_post_nms_top_n`: The regions for each image. If fewer are left, they repeat. Default: 300.
- `threshold`: A box goes if its intersection over union with a better one is above this. Default: 0.7.
- `rpn_min_size`: A box with a shorter side, before the image was scaled, gets a score of -1. Default: 16.
- `scales`: The anchors' sides, in multiples of feature_stride. Default: [4,8,16,32].
- `ratios`: The anchors' ratios of height to width. Default: [0.5,1,2].
- `feature_stride`: The image's pixels for each one of the feature map. Default: 16.
- `output_score`: Also returns the scores. Default: false.
- `iou_loss`: The deltas are added to the corners as they are. Default: false.
"""
@operator contrib_Proposal(; rpn_pre_nms_top_n = omitted, rpn_post_nms_top_n = omitted, threshold = omitted, rpn_min_size = omitted, scales = omitted, ratios = omitted, feature_stride = omitted, output_score = omitted, iou_loss = omitted) "_contrib_Proposal"
const _contrib_Proposal = contrib_Proposal

"""
    contrib_ROIAlign(data, rois; pooled_size, spatial_scale, sample_ratio, position_sensitive, aligned)

Averages points in the bins of regions (image, left, top, right, bottom).

- `pooled_size`: The result's height and width.
- `spatial_scale`: What the regions' coordinates are multiplied by, to give pixels of the data.
- `sample_ratio`: The points that each bin averages, along each axis; one for each pixel unless positive. Default: -1.
- `position_sensitive`: Each bin reads channels of its own. Default: false.
- `aligned`: Puts pixels' centres at half coordinates, and lets regions be smaller than a pixel. Default: false.
"""
@operator contrib_ROIAlign(; pooled_size, spatial_scale, sample_ratio = omitted, position_sensitive = omitted, aligned = omitted) "_contrib_ROIAlign"
const _contrib_ROIAlign = contrib_ROIAlign

"""
    contrib_RROIAlign(data, rois; pooled_size, spatial_scale, sampling_ratio)

Averages points in the bins of rotated regions (image, x, y, width, height, degrees).

- `pooled_size`: The result's height and width.
- `spatial_scale`: What the regions' coordinates are multiplied by, to give pixels of the data.
- `sampling_ratio`: The points that each bin averages, along each axis; one for each pixel unless positive. Default: -1.
"""
@operator contrib_RROIAlign(; pooled_size, spatial_scale, sampling_ratio = omitted) "_contrib_RROIAlign"
const _contrib_RROIAlign = contrib_RROIAlign

"""
    contrib_SparseEmbedding(data, weight; input_dim, output_dim, dtype, sparse_grad)

Embedding, with a row-sparse gradient.

- `input_dim`: The number of rows in the table.
- `output_dim`: The length of each.
- `dtype`: The table's dtype, unless inference finds another. One of "bfloat16", "float16", "float32", "float64", "int32", "int64", "int8", "uint8". Default: float32.
- `sparse_grad`: Makes the table's gradient row-sparse. Default: false.
"""
@operator contrib_SparseEmbedding(; input_dim, output_dim, dtype = omitted, sparse_grad = omitted) "_contrib_SparseEmbedding"
const _contrib_SparseEmbedding = contrib_SparseEmbedding

"""
    contrib_SyncBatchNorm(data, gamma, beta, moving_mean, moving_var; eps, momentum, fix_gamma, use_global_stats, output_mean_var, ndev, key)

BatchNorm over a batch that devices share.

- `eps`: Added to the variance. Default: 0.001.
- `momentum`: The share of the running statistics that each training step keeps. Default: 0.9.
- `fix_gamma`: Uses a scale of 1, whatever gamma is. Default: true.
- `use_global_stats`: Uses the running statistics in training too. Default: false.
- `output_mean_var`: Also returns the mean and the variance. Default: false.
- `ndev`: The number of devices that share the batch. Default: 1.
- `key`: Names the layer across devices.
"""
@operator contrib_SyncBatchNorm(; eps = omitted, momentum = omitted, fix_gamma = omitted, use_global_stats = omitted, output_mean_var = omitted, ndev = omitted, key) "_contrib_SyncBatchNorm"
const _contrib_SyncBatchNorm = contrib_SyncBatchNorm

"""
    contrib_allclose(a, b; rtol, atol, equal_nan)

1 if abs(a - b) <= atol + rtol * abs(b) everywhere, else 0.

- `rtol`: The tolerance relative to b. Default: 1e-05.
- `atol`: The absolute tolerance. Default: 1e-08.
- `equal_nan`: Whether NaN is close to NaN. Default: true.
"""
@operator contrib_allclose(; rtol = omitted, atol = omitted, equal_nan = omitted) "_contrib_allclose"
const _contrib_allclose = contrib_allclose

"""
    contrib_arange_like(data; start, step, repeat, ctx, axis)

Evenly spaced values in the data's shape.

- `start`: The first value. Default: 0.
- `step`: The distance between values. Default: 1.
- `repeat`: How often each value appears. Default: 1.
- `ctx`: Has no effect.
- `axis`: Gives a vector as long as this axis, instead of the data's whole shape. Default: None.
"""
@operator contrib_arange_like(; start = omitted, step = omitted, repeat = omitted, ctx = omitted, axis = omitted) "_contrib_arange_like"
const _contrib_arange_like = contrib_arange_like
const _npx_arange_like = contrib_arange_like

"""
    contrib_bipartite_matching(data; is_ascend, threshold, topk)

Pairs rows with columns greedily, giving each one's partner or -1.

- `is_ascend`: Lower scores are better. Default: false.
- `threshold`: A pair's score must be better than this.
- `topk`: If positive, matching stops after one pair more than this. Default: -1.
"""
@operator contrib_bipartite_matching(; is_ascend = omitted, threshold, topk = omitted) "_contrib_bipartite_matching"
const _contrib_bipartite_matching = contrib_bipartite_matching

"""
    contrib_boolean_mask(data, index; axis)

The slices whose index is nonzero.

- `axis`: The axis to select along. Default: 0.
"""
@operator contrib_boolean_mask(; axis = omitted) "_contrib_boolean_mask"
const _contrib_boolean_mask = contrib_boolean_mask
const _npi_boolean_mask = contrib_boolean_mask

"""
    contrib_box_decode(data, anchors; std0, std1, std2, std3, clip, format)

The corners of anchors that deltas have moved.

- `std0`: What the shift along x is multiplied by. Default: 1.
- `std1`: What the shift along y is multiplied by. Default: 1.
- `std2`: What the logarithm of the width's growth is multiplied by. Default: 1.
- `std3`: What the logarithm of the height's growth is multiplied by. Default: 1.
- `clip`: If positive, the most that those logarithms can be. Default: -1.
- `format`: Whether anchors are (x, y, width, height) or (left, top, right, bottom). One of "center", "corner". Default: center.
"""
@operator contrib_box_decode(; std0 = omitted, std1 = omitted, std2 = omitted, std3 = omitted, clip = omitted, format = omitted) "_contrib_box_decode"
const _contrib_box_decode = contrib_box_decode

"""
    contrib_box_encode(samples, matches, anchors, refs, means, stds)

The normalised deltas from positive anchors to their matches, and a mask of those.
"""
@operator contrib_box_encode() "_contrib_box_encode"
const _contrib_box_encode = contrib_box_encode

"""
    contrib_box_iou(lhs, rhs; format)

The intersection over union of each pair of boxes.

- `format`: Whether boxes are (x, y, width, height) or (left, top, right, bottom). One of "center", "corner". Default: corner.
"""
@operator contrib_box_iou(; format = omitted) "_contrib_box_iou"
const _contrib_box_iou = contrib_box_iou

"""
    contrib_box_nms(data; overlap_thresh, valid_thresh, topk, coord_start, score_index, id_index, background_id, force_suppress, in_format, out_format)

The boxes that no better one overlaps, best first, and then rows of -1.

- `overlap_thresh`: A box goes if its intersection over union with a better one is above this. Default: 0.5.
- `valid_thresh`: A box goes unless its score is above this. Default: 0.
- `topk`: Only so many of the best boxes take part; all if negative. 0 returns the data as it is. Default: -1.
- `coord_start`: The first of the four fields that give a box. Default: 2.
- `score_index`: The field that holds the score. Default: 1.
- `id_index`: The field that holds the class; none if negative. Default: -1.
- `background_id`: Boxes of this class go. Default: -1.
- `force_suppress`: Boxes of different classes suppress each other too. Default: false.
- `in_format`: Whether the data's boxes are (x, y, width, height) or (left, top, right, bottom). One of "center", "corner". Default: corner.
- `out_format`: The same, for the result. One of "center", "corner". Default: corner.
"""
@operator contrib_box_nms(; overlap_thresh = omitted, valid_thresh = omitted, topk = omitted, coord_start = omitted, score_index = omitted, id_index = omitted, background_id = omitted, force_suppress = omitted, in_format = omitted, out_format = omitted) "_contrib_box_nms"
const contrib_box_non_maximum_suppression = contrib_box_nms
const _contrib_box_nms = contrib_box_nms
const _contrib_box_non_maximum_suppression = contrib_box_nms

"""
    contrib_calibrate_entropy(hist, hist_edges; num_quantized_bins)

The threshold whose quantised histogram diverges least, and that divergence.

- `num_quantized_bins`: The number of values that quantised data can take. Default: 255.
"""
@operator contrib_calibrate_entropy(; num_quantized_bins = omitted) "_contrib_calibrate_entropy"
const _contrib_calibrate_entropy = contrib_calibrate_entropy

"""
    contrib_count_sketch(data, h, s; out_dim, processing_batch_size)

Adds each feature of the last axis, times its sign in s, at its position in h.

- `out_dim`: The result's number of features.
- `processing_batch_size`: Has no effect. Default: 32.
"""
@operator contrib_count_sketch(; out_dim, processing_batch_size = omitted) "_contrib_count_sketch"
const _contrib_count_sketch = contrib_count_sketch

"""
    contrib_dequantize(data, min_range, max_range; out_type)

The floats that 8-bit integers stand for.

- `out_type`: The dtype of the result. One of "float32". Default: float32.
"""
@operator contrib_dequantize(; out_type = omitted) "_contrib_dequantize"
const _contrib_dequantize = contrib_dequantize

"""
    contrib_dgl_adjacency(data)

A graph with a float32 1 for each edge.
"""
@operator contrib_dgl_adjacency() "_contrib_dgl_adjacency"
const _contrib_dgl_adjacency = contrib_dgl_adjacency

"""
    contrib_dgl_csr_neighbor_non_uniform_sample(csr_matrix, probability, seed_arrays...; num_hops, num_neighbor, max_num_vertices)

For each list of seeds: the vertices sampled by probability and then their number, a row of edges for each, their probabilities, and their hops.

- `num_hops`: The most edges between a seed and a sampled vertex. Default: 1.
- `num_neighbor`: The most edges that are followed from each vertex. Default: 2.
- `max_num_vertices`: Sampling stops once it has so many vertices. Default: 100.
"""
@operator contrib_dgl_csr_neighbor_non_uniform_sample(; num_hops = omitted, num_neighbor = omitted, max_num_vertices = omitted) "_contrib_dgl_csr_neighbor_non_uniform_sample"
const _contrib_dgl_csr_neighbor_non_uniform_sample = contrib_dgl_csr_neighbor_non_uniform_sample

"""
    contrib_dgl_csr_neighbor_uniform_sample(csr_matrix, seed_arrays...; num_hops, num_neighbor, max_num_vertices)

For each list of seeds: the sampled vertices and then their number, a row of edges for each, and their hops.

- `num_hops`: The most edges between a seed and a sampled vertex. Default: 1.
- `num_neighbor`: The most edges that are followed from each vertex. Default: 2.
- `max_num_vertices`: Sampling stops once it has so many vertices. Default: 100.
"""
@operator contrib_dgl_csr_neighbor_uniform_sample(; num_hops = omitted, num_neighbor = omitted, max_num_vertices = omitted) "_contrib_dgl_csr_neighbor_uniform_sample"
const _contrib_dgl_csr_neighbor_uniform_sample = contrib_dgl_csr_neighbor_uniform_sample

"""
    contrib_dgl_graph_compact(graph_data...; return_mapping, graph_sizes)

Sampled graphs with only their own vertices, and their edges numbered anew.

- `return_mapping`: Also returns each graph with the values that its edges had.
- `graph_sizes`: Each graph's number of vertices.
"""
@operator contrib_dgl_graph_compact(; return_mapping, graph_sizes) "_contrib_dgl_graph_compact"
const _contrib_dgl_graph_compact = contrib_dgl_graph_compact

"""
    contrib_dgl_subgraph(graph, data...; return_mapping)

The subgraph on each ascending list of vertices, with its edges numbered anew.

- `return_mapping`: Also returns each subgraph with the values that its edges had.
"""
@operator contrib_dgl_subgraph(; return_mapping) "_contrib_dgl_subgraph"
const _contrib_dgl_subgraph = contrib_dgl_subgraph

"""
    contrib_div_sqrt_dim(data)

Divides by the square root of the last axis's size.
"""
@operator contrib_div_sqrt_dim() "_contrib_div_sqrt_dim"
const _contrib_div_sqrt_dim = contrib_div_sqrt_dim

"""
    contrib_edge_id(data, u, v)

The value of each edge from u to v, or -1.
"""
@operator contrib_edge_id() "_contrib_edge_id"
const _contrib_edge_id = contrib_edge_id

"""
    contrib_fft(data; compute_size)

The complex Fourier transform of real rows.

- `compute_size`: Has no effect. Default: 128.
"""
@operator contrib_fft(; compute_size = omitted) "_contrib_fft"
const _contrib_fft = contrib_fft

"""
    contrib_getnnz(data; axis)

The number of elements that a CSR array stores.

- `axis`: The axis to count along; both if None. Default: None.
"""
@operator contrib_getnnz(; axis = omitted) "_contrib_getnnz"
const _contrib_getnnz = contrib_getnnz

"""
    contrib_gradientmultiplier(data; scalar, is_int)

A copy whose gradient is multiplied by the scalar.

- `scalar`: The other operand. Default: 1.
- `is_int`: Whether it is an integer. If not, an integer array gives a float64 result. Default: true.
"""
@operator contrib_gradientmultiplier(; scalar = omitted, is_int = omitted) "_contrib_gradientmultiplier"
const _contrib_gradientmultiplier = contrib_gradientmultiplier

"""
    contrib_group_adagrad_update(weight, grad, history; lr, rescale_grad, clip_gradient, epsilon)

A step of AdaGrad with one rate for each row.

- `lr`: The learning rate.
- `rescale_grad`: Scales the gradient first. Default: 1.
- `clip_gradient`: Limits the gradient's magnitude, unless it is negative. Default: -1.
- `epsilon`: Keeps the divisor from zero. Default: 1e-05.
"""
@operator contrib_group_adagrad_update(; lr, rescale_grad = omitted, clip_gradient = omitted, epsilon = omitted) "_contrib_group_adagrad_update"
const _contrib_group_adagrad_update = contrib_group_adagrad_update

"""
    contrib_hawkesll(lda, alpha, beta, state, lags, marks, valid_length, max_time)

The log-likelihood of sequences of marked events, and the states at their ends.
"""
@operator contrib_hawkesll() "_contrib_hawkesll"
const _contrib_hawkesll = contrib_hawkesll

"""
    contrib_ifft(data; compute_size)

The real part of the inverse transform of complex rows, not divided by their length.

- `compute_size`: Has no effect. Default: 128.
"""
@operator contrib_ifft(; compute_size = omitted) "_contrib_ifft"
const _contrib_ifft = contrib_ifft

"""
    contrib_index_array(data; axes)

Each element's coordinates, on a new last axis.

- `axes`: The axes whose coordinates are given; all by default. Default: None.
"""
@operator contrib_index_array(; axes = omitted) "_contrib_index_array"
const _contrib_index_array = contrib_index_array

"""
    contrib_index_copy(old_tensor, index_vector, new_tensor)

old_tensor, with new rows at the indices.
"""
@operator contrib_index_copy() "_contrib_index_copy"
const _contrib_index_copy = contrib_index_copy

"""
    contrib_interleaved_matmul_encdec_qk(queries, keys_values; heads)

Each head's scaled products of a decoder's queries and an encoder's keys.

- `heads`: The number of heads.
"""
@operator contrib_interleaved_matmul_encdec_qk(; heads) "_contrib_interleaved_matmul_encdec_qk"
const _contrib_interleaved_matmul_encdec_qk = contrib_interleaved_matmul_encdec_qk

"""
    contrib_interleaved_matmul_encdec_valatt(keys_values, attention; heads)

Each head's values from an encoder, weighted by a decoder's attention.

- `heads`: The number of heads.
"""
@operator contrib_interleaved_matmul_encdec_valatt(; heads) "_contrib_interleaved_matmul_encdec_valatt"
const _contrib_interleaved_matmul_encdec_valatt = contrib_interleaved_matmul_encdec_valatt

"""
    contrib_interleaved_matmul_selfatt_qk(queries_keys_values; heads)

Each head's scaled products of queries and keys, for self-attention.

- `heads`: The number of heads.
"""
@operator contrib_interleaved_matmul_selfatt_qk(; heads) "_contrib_interleaved_matmul_selfatt_qk"
const _contrib_interleaved_matmul_selfatt_qk = contrib_interleaved_matmul_selfatt_qk

"""
    contrib_interleaved_matmul_selfatt_valatt(queries_keys_values, attention; heads)

Each head's values, weighted by its attention, for self-attention.

- `heads`: The number of heads.
"""
@operator contrib_interleaved_matmul_selfatt_valatt(; heads) "_contrib_interleaved_matmul_selfatt_valatt"
const _contrib_interleaved_matmul_selfatt_valatt = contrib_interleaved_matmul_selfatt_valatt

"""
    contrib_quadratic(data; a, b, c)

a * x * x + b * x + c.

- `a`: The factor of x * x. Default: 0.
- `b`: The factor of x. Default: 0.
- `c`: The constant term. Default: 0.
"""
@operator contrib_quadratic(; a = omitted, b = omitted, c = omitted) "_contrib_quadratic"
const _contrib_quadratic = contrib_quadratic

"""
    contrib_quantize(data, min_range, max_range; out_type)

Floats as 8-bit integers in a given range.

- `out_type`: The dtype of the result. One of "int8", "uint8". Default: uint8.
"""
@operator contrib_quantize(; out_type = omitted) "_contrib_quantize"
const _contrib_quantize = contrib_quantize

"""
    contrib_quantize_asym(data; min_calib_range, max_calib_range)

Floats as uint8, with the scale and the shift that take them there.

- `min_calib_range`: The number that becomes 0. Without both ends, the range is measured on every call. Default: None.
- `max_calib_range`: The number that becomes 255. Default: None.
"""
@operator contrib_quantize_asym(; min_calib_range = omitted, max_calib_range = omitted) "_contrib_quantize_asym"
const _contrib_quantize_asym = contrib_quantize_asym

"""
    contrib_quantize_v2(data; out_type, min_calib_range, max_calib_range)

Floats as 8-bit integers, in a calibrated range or their own.

- `out_type`: The dtype of the result; auto is uint8 for a calibrated range without negative numbers. One of "auto", "int8", "uint8". Default: int8.
- `min_calib_range`: The lower end of the range. Without both ends, the range is measured on every call. Default: None.
- `max_calib_range`: The upper end of the range. Default: None.
"""
@operator contrib_quantize_v2(; out_type = omitted, min_calib_range = omitted, max_calib_range = omitted) "_contrib_quantize_v2"
const _contrib_quantize_v2 = contrib_quantize_v2

"""
    contrib_quantized_act(data, min_data, max_data; act_type)

ReLU of quantised data.

- `act_type`: The function. One of "relu", "sigmoid", "softrelu", "softsign", "tanh".
"""
@operator contrib_quantized_act(; act_type) "_contrib_quantized_act"
const _contrib_quantized_act = contrib_quantized_act

"""
    contrib_quantized_batch_norm(data, gamma, beta, moving_mean, moving_var, min_data, max_data; eps, momentum, fix_gamma, use_global_stats, output_mean_var, axis, cudnn_off, min_calib_range, max_calib_range)

Normalises quantised data by its running statistics, giving int8.

- `eps`: Added to the variance. Default: 0.001.
- `momentum`: The share of the running statistics that each training step keeps. Default: 0.9.
- `fix_gamma`: Uses a scale of 1, whatever gamma is. Default: true.
- `use_global_stats`: Uses the running statistics in training too. Default: false.
- `output_mean_var`: Also returns the mean and the inverse standard deviation. Default: false.
- `axis`: The axis of the channels. Default: 1.
- `cudnn_off`: Has no effect. Default: false.
- `min_calib_range`: Has no effect on float data. Default: None.
- `max_calib_range`: Has no effect on float data. Default: None.
"""
@operator contrib_quantized_batch_norm(; eps = omitted, momentum = omitted, fix_gamma = omitted, use_global_stats = omitted, output_mean_var = omitted, axis = omitted, cudnn_off = omitted, min_calib_range = omitted, max_calib_range = omitted) "_contrib_quantized_batch_norm"
const _contrib_quantized_batch_norm = contrib_quantized_batch_norm

"""
    contrib_quantized_concat(data...; dim)

Joins quantised arrays, in a range that covers all of theirs.

- `dim`: The axis to join along. Default: 1.
"""
@operator contrib_quantized_concat(; dim = omitted) "_contrib_quantized_concat"
const _contrib_quantized_concat = contrib_quantized_concat

"""
    contrib_quantized_conv(data, weight, bias, min_data, max_data, min_weight, max_weight, min_bias, max_bias; kernel, stride, dilate, pad, num_filter, num_group, workspace, no_bias, cudnn_tune, cudnn_off, layout)

Convolution of quantised arrays.

- `kernel`: The kernel's size along 1, 2 or 3 spatial axes.
- `stride`: The distance between windows; 1 by default. Default: [].
- `dilate`: The distance between the kernel's taps; 1 by default. Default: [].
- `pad`: The zeros added on both sides. Default: [].
- `num_filter`: The number of output channels.
- `num_group`: The number of groups of channels that are convolved apart. Default: 1.
- `workspace`: Has no effect. Default: 1024.
- `no_bias`: Leaves out the bias. Default: false.
- `cudnn_tune`: Has no effect. One of None, "fastest", "limited_workspace", "off". Default: None.
- `cudnn_off`: Has no effect. Default: false.
- `layout`: The order of the axes of data, weight and result; channels first by default. One of None, "NCDHW", "NCHW", "NCW", "NDHWC", "NHWC". Default: None.
"""
@operator contrib_quantized_conv(; kernel, stride = omitted, dilate = omitted, pad = omitted, num_filter, num_group = omitted, workspace = omitted, no_bias = omitted, cudnn_tune = omitted, cudnn_off = omitted, layout = omitted) "_contrib_quantized_conv"
const _contrib_quantized_conv = contrib_quantized_conv

"""
    contrib_quantized_elemwise_add(lhs, rhs, lhs_min, lhs_max, rhs_min, rhs_max; min_calib_range, max_calib_range)

The sum of two quantised arrays.

- `min_calib_range`: The lower end of the result's range. With both ends the result has 8 bits, not 32. Default: None.
- `max_calib_range`: The upper end of the result's range. Default: None.
"""
@operator contrib_quantized_elemwise_add(; min_calib_range = omitted, max_calib_range = omitted) "_contrib_quantized_elemwise_add"
const _contrib_quantized_elemwise_add = contrib_quantized_elemwise_add

"""
    contrib_quantized_elemwise_mul(lhs, rhs, lhs_min, lhs_max, rhs_min, rhs_max; min_calib_range, max_calib_range, enable_float_output)

The product of two quantised arrays.

- `min_calib_range`: The lower end of the result's range. With both ends the result is int8, not int32. Default: None.
- `max_calib_range`: The upper end of the result's range. Default: None.
- `enable_float_output`: Gives floats, without a range. Default: false.
"""
@operator contrib_quantized_elemwise_mul(; min_calib_range = omitted, max_calib_range = omitted, enable_float_output = omitted) "_contrib_quantized_elemwise_mul"
const _contrib_quantized_elemwise_mul = contrib_quantized_elemwise_mul

"""
    contrib_quantized_embedding(data, weight, min_weight, max_weight; input_dim, output_dim, dtype, sparse_grad)

An int8 table's row for each index.

- `input_dim`: The number of rows in the table.
- `output_dim`: The length of each.
- `dtype`: The table's dtype, unless inference finds another. One of "bfloat16", "float16", "float32", "float64", "int32", "int64", "int8", "uint8". Default: float32.
- `sparse_grad`: Makes the table's gradient row-sparse. Default: false.
"""
@operator contrib_quantized_embedding(; input_dim, output_dim, dtype = omitted, sparse_grad = omitted) "_contrib_quantized_embedding"
const _contrib_quantized_embedding = contrib_quantized_embedding

"""
    contrib_quantized_flatten(data, min_data, max_data)

Quantised data as a matrix.
"""
@operator contrib_quantized_flatten() "_contrib_quantized_flatten"
const _contrib_quantized_flatten = contrib_quantized_flatten

"""
    contrib_quantized_fully_connected(data, weight, bias, min_data, max_data, min_weight, max_weight, min_bias, max_bias; num_hidden, no_bias, flatten)

A fully connected layer of quantised arrays.

- `num_hidden`: The number of outputs for each example.
- `no_bias`: Leaves out the bias. Default: false.
- `flatten`: Treats all axes but the first as one; otherwise only the last is summed over. Default: true.
"""
@operator contrib_quantized_fully_connected(; num_hidden, no_bias = omitted, flatten = omitted) "_contrib_quantized_fully_connected"
const _contrib_quantized_fully_connected = contrib_quantized_fully_connected

"""
    contrib_quantized_pooling(data, min_data, max_data; kernel, pool_type, global_pool, cudnn_off, pooling_convention, stride, pad, p_value, count_include_pad, layout)

Max or average pooling of quantised data.

- `kernel`: The window's size along 1, 2 or 3 spatial axes. Default: [].
- `pool_type`: What is taken of each window. One of "avg", "lp", "max", "sum". Default: max.
- `global_pool`: Uses one window that covers all of the space. Default: false.
- `cudnn_off`: Has no effect. Default: false.
- `pooling_convention`: valid drops a window that overhangs the far edge, full keeps it, and same starts one at every stride. One of "full", "same", "valid". Default: valid.
- `stride`: The distance between windows; 1 by default. Default: [].
- `pad`: The padding on both sides. Default: [].
- `p_value`: The exponent, for lp. Default: None.
- `count_include_pad`: Whether an average counts the padding; it does by default. Default: None.
- `layout`: The order of the axes; channels first by default. One of None, "NCDHW", "NCHW", "NCW", "NDHWC", "NHWC", "NWC". Default: None.
"""
@operator contrib_quantized_pooling(; kernel = omitted, pool_type = omitted, global_pool = omitted, cudnn_off = omitted, pooling_convention = omitted, stride = omitted, pad = omitted, p_value = omitted, count_include_pad = omitted, layout = omitted) "_contrib_quantized_pooling"
const _contrib_quantized_pooling = contrib_quantized_pooling

"""
    contrib_quantized_rnn(data, parameters, state, state_cell, data_scale, data_shift; state_size, num_layers, bidirectional, mode, p, state_outputs, projection_size, lstm_state_clip_min, lstm_state_clip_max, lstm_state_clip_nan, use_sequence_length)

LSTM layers over asymmetric uint8 data.

- `state_size`: The size of each layer's state.
- `num_layers`: The number of stacked layers.
- `bidirectional`: Also runs each layer backwards in time, and joins the two results. Default: false.
- `mode`: The kind of cell. One of "gru", "lstm", "rnn_relu", "rnn_tanh".
- `p`: The probability of dropout between layers. Default: 0.
- `state_outputs`: Also returns the final states. Default: false.
- `projection_size`: The size to which an LSTM projects its output. Default: None.
- `lstm_state_clip_min`: The lower bound of an LSTM's cell state. Default: None.
- `lstm_state_clip_max`: The upper bound of an LSTM's cell state. Default: None.
- `lstm_state_clip_nan`: Replaces NaN in a clipped cell state with the lower bound. Default: false.
- `use_sequence_length`: Takes each sequence's length from a last input; steps past it give 0 and keep the state. Default: false.
"""
@operator contrib_quantized_rnn(; state_size, num_layers, bidirectional = omitted, mode, p = omitted, state_outputs = omitted, projection_size = omitted, lstm_state_clip_min = omitted, lstm_state_clip_max = omitted, lstm_state_clip_nan = omitted, use_sequence_length = omitted) "_contrib_quantized_rnn"
const _contrib_quantized_rnn = contrib_quantized_rnn

"""
    contrib_requantize(data, min_range, max_range; out_type, min_calib_range, max_calib_range)

Quantised int32 as 8-bit integers.

- `out_type`: The dtype of the result; auto is uint8 for a calibrated range without negative numbers. One of "auto", "int8", "uint8". Default: int8.
- `min_calib_range`: The lower end of the range. Without both ends, the range is measured on every call. Default: None.
- `max_calib_range`: The upper end of the range. Default: None.
"""
@operator contrib_requantize(; out_type = omitted, min_calib_range = omitted, max_calib_range = omitted) "_contrib_requantize"
const _contrib_requantize = contrib_requantize

"""
    contrib_round_ste(data)

round, with the gradient of a copy.
"""
@operator contrib_round_ste() "_contrib_round_ste"
const _contrib_round_ste = contrib_round_ste
const _sparse__contrib_round_ste = contrib_round_ste

"""
    contrib_sign_ste(data)

sign, with the gradient of a copy.
"""
@operator contrib_sign_ste() "_contrib_sign_ste"
const _contrib_sign_ste = contrib_sign_ste
const _sparse__contrib_sign_ste = contrib_sign_ste

"""
    identity(data)

A copy of the array.
"""
@operator identity() "_copy"
const _copy = identity

"""
    eye(; N, M, k, ctx, dtype)

A matrix of zeros with ones on a diagonal.

- `N`: The number of rows.
- `M`: The number of columns; 0 for as many as rows. Default: 0.
- `k`: How far above the main diagonal the ones lie. Default: 0.
- `ctx`: The device, such as cpu(0), in an imperative call.
- `dtype`: The result's dtype. One of "float16", "float32", "float64", "int32", "int64", "int8", "uint8". Default: float32.
"""
@operator eye(; N, M = omitted, k = omitted, ctx = omitted, dtype = omitted) "_eye"
const _eye = eye

"""
    full(; shape, ctx, dtype, value)

An array of one value.

- `shape`: The result's shape. Default: None.
- `ctx`: The device, such as cpu(0), in an imperative call.
- `dtype`: The result's dtype. One of "bfloat16", "bool", "float16", "float32", "float64", "int32", "int64", "int8", "uint8". Default: float32.
- `value`: The value of every element.
"""
@operator full(; shape = omitted, ctx = omitted, dtype = omitted, value) "_full"
const _full = full
const _npi_full = full

"""
    image_adjust_lighting(data; alpha)

Adds the principal components of natural colours to an image.

- `alpha`: The amount of each of the three principal components.
"""
@operator image_adjust_lighting(; alpha) "_image_adjust_lighting"
const _image_adjust_lighting = image_adjust_lighting
const _npx__image_adjust_lighting = image_adjust_lighting

"""
    image_crop(data; x, y, width, height)

Cuts a rectangle from each image.

- `x`: The first column that is kept.
- `y`: The first row that is kept.
- `width`: The number of columns.
- `height`: The number of rows.
"""
@operator image_crop(; x, y, width, height) "_image_crop"
const _image_crop = image_crop
const _npx__image_crop = image_crop

"""
    image_flip_left_right(data)

Reverses an image's columns.
"""
@operator image_flip_left_right() "_image_flip_left_right"
const _image_flip_left_right = image_flip_left_right
const _npx__image_flip_left_right = image_flip_left_right

"""
    image_flip_top_bottom(data)

Reverses an image's rows.
"""
@operator image_flip_top_bottom() "_image_flip_top_bottom"
const _image_flip_top_bottom = image_flip_top_bottom
const _npx__image_flip_top_bottom = image_flip_top_bottom

"""
    image_normalize(data; mean, std)

Shifts and scales each channel of images whose channels come first.

- `mean`: What is subtracted from each channel, or from all. Default: [0,0,0,0].
- `std`: What each channel, or all, is then divided by. Default: [1,1,1,1].
"""
@operator image_normalize(; mean = omitted, std = omitted) "_image_normalize"
const _image_normalize = image_normalize
const _npx__image_normalize = image_normalize

"""
    image_random_brightness(data; min_factor, max_factor)

Multiplies an image by a random factor.

- `min_factor`: The least factor that may be drawn.
- `max_factor`: The greatest.
"""
@operator image_random_brightness(; min_factor, max_factor) "_image_random_brightness"
const _image_random_brightness = image_random_brightness
const _npx__image_random_brightness = image_random_brightness

"""
    image_random_color_jitter(data; brightness, contrast, saturation, hue)

Changes brightness, contrast, saturation and hue at random, in a random order.

- `brightness`: How far the factor of brightness may be from 1.
- `contrast`: How far the factor of contrast may be from 1.
- `saturation`: How far the factor of saturation may be from 1.
- `hue`: How far the hue may turn either way, in whole turns.
"""
@operator image_random_color_jitter(; brightness, contrast, saturation, hue) "_image_random_color_jitter"
const _image_random_color_jitter = image_random_color_jitter
const _npx__image_random_color_jitter = image_random_color_jitter

"""
    image_random_contrast(data; min_factor, max_factor)

Scales each pixel's distance from the mean grey by a random factor.

- `min_factor`: The least factor that may be drawn.
- `max_factor`: The greatest.
"""
@operator image_random_contrast(; min_factor, max_factor) "_image_random_contrast"
const _image_random_contrast = image_random_contrast
const _npx__image_random_contrast = image_random_contrast

"""
    image_random_flip_left_right(data)

Reverses an image's columns, half of the time.
"""
@operator image_random_flip_left_right() "_image_random_flip_left_right"
const _image_random_flip_left_right = image_random_flip_left_right
const _npx__image_random_flip_left_right = image_random_flip_left_right

"""
    image_random_flip_top_bottom(data)

Reverses an image's rows, half of the time.
"""
@operator image_random_flip_top_bottom() "_image_random_flip_top_bottom"
const _image_random_flip_top_bottom = image_random_flip_top_bottom
const _npx__image_random_flip_top_bottom = image_random_flip_top_bottom

"""
    image_random_hue(data; min_factor, max_factor)

Turns every hue by a random part of the colour circle.

- `min_factor`: The least factor that may be drawn.
- `max_factor`: The greatest.
"""
@operator image_random_hue(; min_factor, max_factor) "_image_random_hue"
const _image_random_hue = image_random_hue
const _npx__image_random_hue = image_random_hue

"""
    image_random_lighting(data; alpha_std)

Adds random amounts of the principal components of natural colours to an image.

- `alpha_std`: The standard deviation of each principal component's amount. Default: 0.05.
"""
@operator image_random_lighting(; alpha_std = omitted) "_image_random_lighting"
const _image_random_lighting = image_random_lighting
const _npx__image_random_lighting = image_random_lighting

"""
    image_random_saturation(data; min_factor, max_factor)

Scales each pixel's distance from its own grey by a random factor.

- `min_factor`: The least factor that may be drawn.
- `max_factor`: The greatest.
"""
@operator image_random_saturation(; min_factor, max_factor) "_image_random_saturation"
const _image_random_saturation = image_random_saturation
const _npx__image_random_saturation = image_random_saturation

"""
    image_resize(data; size, keep_ratio, interp)

Resizes an image or a batch.

- `size`: The result's width and height, or one value for both. Default: [].
- `keep_ratio`: Makes one size that of the shorter side, and scales the other in proportion. Default: false.
- `interp`: 0 is nearest, 1 and 5 linear, 2 cubic, 3 by area, and 4 Lanczos. Default: 1.
"""
@operator image_resize(; size = omitted, keep_ratio = omitted, interp = omitted) "_image_resize"
const _image_resize = image_resize
const _npx__image_resize = image_resize

"""
    image_to_tensor(data)

Moves the channels of each image to the front, and divides by 255.
"""
@operator image_to_tensor() "_image_to_tensor"
const _image_to_tensor = image_to_tensor
const _npx__image_to_tensor = image_to_tensor

"""
    linalg_det(A)

The determinant of each square matrix.
"""
@operator linalg_det() "_linalg_det"
const _linalg_det = linalg_det
const _npi_det = linalg_det

"""
    linalg_extractdiag(A; offset)

A diagonal of each square matrix.

- `offset`: How far above the main diagonal it lies; below it if negative. Default: 0.
"""
@operator linalg_extractdiag(; offset = omitted) "_linalg_extractdiag"
const _linalg_extractdiag = linalg_extractdiag

"""
    linalg_extracttrian(A; offset, lower)

The elements of a triangle of each square matrix.

- `offset`: The diagonal at which the triangle starts. It lies above a positive one, and below a negative one. Default: 0.
- `lower`: Whether a triangle that starts at the main diagonal lies below it. Default: true.
"""
@operator linalg_extracttrian(; offset = omitted, lower = omitted) "_linalg_extracttrian"
const _linalg_extracttrian = linalg_extracttrian

"""
    linalg_gelqf(A)

Q with orthonormal rows and a lower triangular L, such that A = L Q.
"""
@operator linalg_gelqf() "_linalg_gelqf"
const _linalg_gelqf = linalg_gelqf

"""
    linalg_gemm(A, B, C; transpose_a, transpose_b, alpha, beta, axis)

alpha A B + beta C, for stacks of matrices.

- `transpose_a`: Transposes A first. Default: false.
- `transpose_b`: Transposes B first. Default: false.
- `alpha`: The product's factor. Default: 1.
- `beta`: C's factor. Default: 1.
- `axis`: The axis of the matrices' rows; their columns are the last. Default: -2.
"""
@operator linalg_gemm(; transpose_a = omitted, transpose_b = omitted, alpha = omitted, beta = omitted, axis = omitted) "_linalg_gemm"
const _linalg_gemm = linalg_gemm

"""
    linalg_gemm2(A, B; transpose_a, transpose_b, alpha, axis)

alpha A B, for stacks of matrices.

- `transpose_a`: Transposes A first. Default: false.
- `transpose_b`: Transposes B first. Default: false.
- `alpha`: The product's factor. Default: 1.
- `axis`: The axis of the matrices' rows; their columns are the last. Default: -2.
"""
@operator linalg_gemm2(; transpose_a = omitted, transpose_b = omitted, alpha = omitted, axis = omitted) "_linalg_gemm2"
const _linalg_gemm2 = linalg_gemm2

"""
    linalg_inverse(A)

The inverse of each square matrix.
"""
@operator linalg_inverse() "_linalg_inverse"
const _linalg_inverse = linalg_inverse
const _npi_inv = linalg_inverse

"""
    linalg_makediag(A; offset)

Square matrices that are zero but for a diagonal.

- `offset`: How far above the main diagonal it lies; below it if negative. Default: 0.
"""
@operator linalg_makediag(; offset = omitted) "_linalg_makediag"
const _linalg_makediag = linalg_makediag

"""
    linalg_maketrian(A; offset, lower)

Square matrices that are zero but for a triangle.

- `offset`: The diagonal at which the triangle starts. It lies above a positive one, and below a negative one. Default: 0.
- `lower`: Whether a triangle that starts at the main diagonal lies below it. Default: true.
"""
@operator linalg_maketrian(; offset = omitted, lower = omitted) "_linalg_maketrian"
const _linalg_maketrian = linalg_maketrian

"""
    linalg_potrf(A)

The Cholesky factor of each symmetric, positive definite matrix.
"""
@operator linalg_potrf() "_linalg_potrf"
const _linalg_potrf = linalg_potrf

"""
    linalg_potri(A)

The inverse of each matrix, given its Cholesky factor.
"""
@operator linalg_potri() "_linalg_potri"
const _linalg_potri = linalg_potri

"""
    linalg_slogdet(A)

The sign of each square matrix's determinant, and the logarithm of its size.
"""
@operator linalg_slogdet() "_linalg_slogdet"
const _linalg_slogdet = linalg_slogdet
const _npi_slogdet = linalg_slogdet

"""
    linalg_sumlogdiag(A)

The sum of the logarithms on each square matrix's diagonal.
"""
@operator linalg_sumlogdiag() "_linalg_sumlogdiag"
const _linalg_sumlogdiag = linalg_sumlogdiag

"""
    linalg_syrk(A; transpose, alpha)

alpha times the product of each matrix and its transpose.

- `transpose`: Puts the transpose on the left instead. Default: false.
- `alpha`: The product's factor. Default: 1.
"""
@operator linalg_syrk(; transpose = omitted, alpha = omitted) "_linalg_syrk"
const _linalg_syrk = linalg_syrk

"""
    linalg_trmm(A, B; transpose, rightside, lower, alpha)

alpha A B, for triangular matrices A.

- `transpose`: Transposes A first. Default: false.
- `rightside`: Puts A on the right instead. Default: false.
- `lower`: Reads A's lower triangle, and otherwise its upper. Default: true.
- `alpha`: B's factor. Default: 1.
"""
@operator linalg_trmm(; transpose = omitted, rightside = omitted, lower = omitted, alpha = omitted) "_linalg_trmm"
const _linalg_trmm = linalg_trmm

"""
    linalg_trsm(A, B; transpose, rightside, lower, alpha)

The X of A X = alpha B, for triangular matrices A.

- `transpose`: Transposes A first. Default: false.
- `rightside`: Puts A on the right instead. Default: false.
- `lower`: Reads A's lower triangle, and otherwise its upper. Default: true.
- `alpha`: B's factor. Default: 1.
"""
@operator linalg_trsm(; transpose = omitted, rightside = omitted, lower = omitted, alpha = omitted) "_linalg_trsm"
const _linalg_trsm = linalg_trsm

"""
    linspace(; start, stop, step, repeat, infer_range, ctx, dtype)

A number of evenly spaced values in an interval.

- `start`: The first value; without `stop`, the end of a range from 0.
- `stop`: The end, which is left out. Default: None.
- `step`: The distance between values. Default: 1.
- `repeat`: How often each value appears. Default: 1.
- `infer_range`: Without `stop`, takes the length from the result's consumers. Default: false.
- `ctx`: The device, such as cpu(0), in an imperative call.
- `dtype`: The result's dtype. One of "bfloat16", "float16", "float32", "float64", "int32", "int64", "int8", "uint8". Default: float32.
"""
@operator linspace(; start, stop = omitted, step = omitted, repeat = omitted, infer_range = omitted, ctx = omitted, dtype = omitted) "_linspace"
const _linspace = linspace
const _npi_linspace = linspace

"""
    cumsum(a; axis, dtype)

Running sums along an axis.

- `axis`: The axis to sum along; the flattened array if None. Default: None.
- `dtype`: The result's dtype, if it is not the input's. One of None, "float16", "float32", "float64", "int32", "int64", "int8". Default: None.
"""
@operator cumsum(; axis = omitted, dtype = omitted) "_np_cumsum"
const _np_cumsum = cumsum

"""
    ones(; shape, ctx, dtype)

An array of ones.

- `shape`: The result's shape. Default: [].
- `ctx`: The device, such as cpu(0), in an imperative call.
- `dtype`: The result's dtype. One of "bfloat16", "bool", "float16", "float32", "float64", "int32", "int64", "int8", "uint8". Default: float32.
"""
@operator ones(; shape = omitted, ctx = omitted, dtype = omitted) "_ones"
const _ones = ones

"""
    random_exponential(; lam, shape, ctx, dtype)

Samples of an exponential distribution with rate lam.

- `lam`: The rate, which is 1 / mean. Default: 1.
- `shape`: The result's shape. Default: None.
- `ctx`: The device, such as cpu(0), in an imperative call.
- `dtype`: The result's dtype; float32 unless inference finds another. One of "None", "float16", "float32", "float64". Default: None.
"""
@operator random_exponential(; lam = omitted, shape = omitted, ctx = omitted, dtype = omitted) "_random_exponential"
const _random_exponential = random_exponential

"""
    random_gamma(; alpha, beta, shape, ctx, dtype)

Samples of a gamma distribution with shape alpha and scale beta.

- `alpha`: The shape parameter. Default: 1.
- `beta`: The scale. Default: 1.
- `shape`: The result's shape. Default: None.
- `ctx`: The device, such as cpu(0), in an imperative call.
- `dtype`: The result's dtype; float32 unless inference finds another. One of "None", "float16", "float32", "float64". Default: None.
"""
@operator random_gamma(; alpha = omitted, beta = omitted, shape = omitted, ctx = omitted, dtype = omitted) "_random_gamma"
const _random_gamma = random_gamma

"""
    random_generalized_negative_binomial(; mu, alpha, shape, ctx, dtype)

Samples of a negative binomial distribution with mean mu and dispersion alpha.

- `mu`: The mean. Default: 1.
- `alpha`: The dispersion; 0 gives a Poisson distribution. Default: 1.
- `shape`: The result's shape. Default: None.
- `ctx`: The device, such as cpu(0), in an imperative call.
- `dtype`: The result's dtype; float32 unless inference finds another. One of "None", "float16", "float32", "float64". Default: None.
"""
@operator random_generalized_negative_binomial(; mu = omitted, alpha = omitted, shape = omitted, ctx = omitted, dtype = omitted) "_random_generalized_negative_binomial"
const _random_generalized_negative_binomial = random_generalized_negative_binomial

"""
    random_negative_binomial(; k, p, shape, ctx, dtype)

Samples of the number of failures before k successes of probability p.

- `k`: The number of successes. Default: 1.
- `p`: The probability of each. Default: 1.
- `shape`: The result's shape. Default: None.
- `ctx`: The device, such as cpu(0), in an imperative call.
- `dtype`: The result's dtype; float32 unless inference finds another. One of "None", "float16", "float32", "float64". Default: None.
"""
@operator random_negative_binomial(; k = omitted, p = omitted, shape = omitted, ctx = omitted, dtype = omitted) "_random_negative_binomial"
const _random_negative_binomial = random_negative_binomial

"""
    normal(; loc, scale, shape, ctx, dtype)

Samples of a normal distribution.

- `loc`: The mean. Default: 0.
- `scale`: The standard deviation. Default: 1.
- `shape`: The result's shape. Default: None.
- `ctx`: The device, such as cpu(0), in an imperative call.
- `dtype`: The result's dtype; float32 unless inference finds another. One of "None", "float16", "float32", "float64". Default: None.
"""
@operator normal(; loc = omitted, scale = omitted, shape = omitted, ctx = omitted, dtype = omitted) "_random_normal"
const random_normal = normal
const _random_normal = normal

"""
    random_pdf_dirichlet(sample, alpha; is_log)

The density of a Dirichlet distribution over the last axis.

- `is_log`: Returns the density's logarithm. Default: false.
"""
@operator random_pdf_dirichlet(; is_log = omitted) "_random_pdf_dirichlet"
const _random_pdf_dirichlet = random_pdf_dirichlet

"""
    random_pdf_exponential(sample, lam; is_log)

The density of an exponential distribution with rate lam.

- `is_log`: Returns the density's logarithm. Default: false.
"""
@operator random_pdf_exponential(; is_log = omitted) "_random_pdf_exponential"
const _random_pdf_exponential = random_pdf_exponential

"""
    random_pdf_gamma(sample, alpha, beta; is_log)

The density of a gamma distribution with shape alpha and rate beta.

- `is_log`: Returns the density's logarithm. Default: false.
"""
@operator random_pdf_gamma(; is_log = omitted) "_random_pdf_gamma"
const _random_pdf_gamma = random_pdf_gamma

"""
    random_pdf_generalized_negative_binomial(sample, mu, alpha; is_log)

The probability of a count under a negative binomial distribution with mean mu and dispersion alpha.

- `is_log`: Returns the density's logarithm. Default: false.
"""
@operator random_pdf_generalized_negative_binomial(; is_log = omitted) "_random_pdf_generalized_negative_binomial"
const _random_pdf_generalized_negative_binomial = random_pdf_generalized_negative_binomial

"""
    random_pdf_negative_binomial(sample, k, p; is_log)

The probability of a number of failures before k successes of probability p.

- `is_log`: Returns the density's logarithm. Default: false.
"""
@operator random_pdf_negative_binomial(; is_log = omitted) "_random_pdf_negative_binomial"
const _random_pdf_negative_binomial = random_pdf_negative_binomial

"""
    random_pdf_normal(sample, mu, sigma; is_log)

The density of a normal distribution.

- `is_log`: Returns the density's logarithm. Default: false.
"""
@operator random_pdf_normal(; is_log = omitted) "_random_pdf_normal"
const _random_pdf_normal = random_pdf_normal

"""
    random_pdf_poisson(sample, lam; is_log)

The probability of a count under a Poisson distribution.

- `is_log`: Returns the density's logarithm. Default: false.
"""
@operator random_pdf_poisson(; is_log = omitted) "_random_pdf_poisson"
const _random_pdf_poisson = random_pdf_poisson

"""
    random_pdf_uniform(sample, low, high; is_log)

The density of a uniform distribution.

- `is_log`: Returns the density's logarithm. Default: false.
"""
@operator random_pdf_uniform(; is_log = omitted) "_random_pdf_uniform"
const _random_pdf_uniform = random_pdf_uniform

"""
    random_poisson(; lam, shape, ctx, dtype)

Samples of a Poisson distribution with mean lam.

- `lam`: The mean. Default: 1.
- `shape`: The result's shape. Default: None.
- `ctx`: The device, such as cpu(0), in an imperative call.
- `dtype`: The result's dtype; float32 unless inference finds another. One of "None", "float16", "float32", "float64". Default: None.
"""
@operator random_poisson(; lam = omitted, shape = omitted, ctx = omitted, dtype = omitted) "_random_poisson"
const _random_poisson = random_poisson

"""
    random_randint(; low, high, shape, ctx, dtype)

Uniform integers from a half-open interval.

- `low`: The lower bound.
- `high`: The upper bound, which is left out.
- `shape`: The result's shape. Default: None.
- `ctx`: The device, such as cpu(0), in an imperative call.
- `dtype`: The result's dtype; int32 unless inference finds another. One of "None", "int32", "int64". Default: None.
"""
@operator random_randint(; low, high, shape = omitted, ctx = omitted, dtype = omitted) "_random_randint"
const _npi_random_randint = random_randint
const _random_randint = random_randint

"""
    random_uniform(; low, high, shape, ctx, dtype)

Samples of a uniform distribution.

- `low`: The lower bound. Default: 0.
- `high`: The upper bound. Default: 1.
- `shape`: The result's shape. Default: None.
- `ctx`: The device, such as cpu(0), in an imperative call.
- `dtype`: The result's dtype; float32 unless inference finds another. One of "None", "float16", "float32", "float64". Default: None.
"""
@operator random_uniform(; low = omitted, high = omitted, shape = omitted, ctx = omitted, dtype = omitted) "_random_uniform"
const uniform = random_uniform
const _random_uniform = random_uniform

"""
    ravel_multi_index(data; shape)

The flat position of each column of coordinates.

- `shape`: The shape that the positions lie in. Its first size may be -1. Default: None.
"""
@operator ravel_multi_index(; shape = omitted) "_ravel_multi_index"
const _ravel_multi_index = ravel_multi_index

"""
    sample_exponential(lam; shape, dtype)

Samples of an exponential distribution with rate lam.

- `shape`: The shape to draw from each distribution. Default: [].
- `dtype`: The result's dtype; float32 unless inference finds another. One of "None", "float16", "float32", "float64". Default: None.
"""
@operator sample_exponential(; shape = omitted, dtype = omitted) "_sample_exponential"
const _sample_exponential = sample_exponential

"""
    sample_gamma(alpha, beta; shape, dtype)

Samples of a gamma distribution with shape alpha and scale beta.

- `shape`: The shape to draw from each distribution. Default: [].
- `dtype`: The result's dtype; float32 unless inference finds another. One of "None", "float16", "float32", "float64". Default: None.
"""
@operator sample_gamma(; shape = omitted, dtype = omitted) "_sample_gamma"
const _sample_gamma = sample_gamma

"""
    sample_generalized_negative_binomial(mu, alpha; shape, dtype)

Samples of a negative binomial distribution with mean mu and dispersion alpha.

- `shape`: The shape to draw from each distribution. Default: [].
- `dtype`: The result's dtype; float32 unless inference finds another. One of "None", "float16", "float32", "float64". Default: None.
"""
@operator sample_generalized_negative_binomial(; shape = omitted, dtype = omitted) "_sample_generalized_negative_binomial"
const _sample_generalized_negative_binomial = sample_generalized_negative_binomial

"""
    sample_multinomial(data; shape, get_prob, dtype)

Classes drawn in proportion to the weights along the last axis.

- `shape`: The shape to draw from each distribution. Default: [].
- `get_prob`: Also returns the logarithm of each drawn class's probability, which has a gradient. Default: false.
- `dtype`: The classes' dtype. One of "float16", "float32", "float64", "int32", "uint8". Default: int32.
"""
@operator sample_multinomial(; shape = omitted, get_prob = omitted, dtype = omitted) "_sample_multinomial"
const _sample_multinomial = sample_multinomial

"""
    sample_negative_binomial(k, p; shape, dtype)

Samples of the number of failures before k successes of probability p.

- `shape`: The shape to draw from each distribution. Default: [].
- `dtype`: The result's dtype; float32 unless inference finds another. One of "None", "float16", "float32", "float64". Default: None.
"""
@operator sample_negative_binomial(; shape = omitted, dtype = omitted) "_sample_negative_binomial"
const _sample_negative_binomial = sample_negative_binomial

"""
    sample_normal(mu, sigma; shape, dtype)

Samples of a normal distribution.

- `shape`: The shape to draw from each distribution. Default: [].
- `dtype`: The result's dtype; float32 unless inference finds another. One of "None", "float16", "float32", "float64". Default: None.
"""
@operator sample_normal(; shape = omitted, dtype = omitted) "_sample_normal"
const _sample_normal = sample_normal

"""
    sample_poisson(lam; shape, dtype)

Samples of a Poisson distribution with mean lam.

- `shape`: The shape to draw from each distribution. Default: [].
- `dtype`: The result's dtype; float32 unless inference finds another. One of "None", "float16", "float32", "float64". Default: None.
"""
@operator sample_poisson(; shape = omitted, dtype = omitted) "_sample_poisson"
const _sample_poisson = sample_poisson

"""
    sample_uniform(low, high; shape, dtype)

Samples of a uniform distribution.

- `shape`: The shape to draw from each distribution. Default: [].
- `dtype`: The result's dtype; float32 unless inference finds another. One of "None", "float16", "float32", "float64". Default: None.
"""
@operator sample_uniform(; shape = omitted, dtype = omitted) "_sample_uniform"
const _sample_uniform = sample_uniform

"""
    shuffle(data)

The first axis in a random order.
"""
@operator shuffle() "_shuffle"
const _npi_shuffle = shuffle
const _shuffle = shuffle

"""
    unravel_index(data; shape)

The coordinates of flat positions, on a new first axis.

- `shape`: The shape that the positions lie in. Its first size may be -1. Default: None.
"""
@operator unravel_index(; shape = omitted) "_unravel_index"
const _unravel_index = unravel_index

"""
    zeros(; shape, ctx, dtype)

An array of zeros.

- `shape`: The result's shape. Default: [].
- `ctx`: The device, such as cpu(0), in an imperative call.
- `dtype`: The result's dtype. One of "bfloat16", "bool", "float16", "float32", "float64", "int32", "int64", "int8", "uint8". Default: float32.
"""
@operator zeros(; shape = omitted, ctx = omitted, dtype = omitted) "_zeros"
const _zeros = zeros

"""
    abs(data)

The absolute value.
"""
@operator abs() "abs"
const _sparse_abs = abs

"""
    adam_update(weight, grad, mean, var; lr, beta1, beta2, epsilon, wd, rescale_grad, clip_gradient, lazy_update)

A step of Adam.

- `lr`: The learning rate, with the bias correction applied.
- `beta1`: The decay of the gradient's mean. Default: 0.9.
- `beta2`: The decay of the mean of its square. Default: 0.999.
- `epsilon`: Keeps the divisor from zero. Default: 1e-08.
- `wd`: The weight decay. Default: 0.
- `rescale_grad`: Scales the gradient first. Default: 1.
- `clip_gradient`: Limits the gradient's magnitude, unless it is negative. Default: -1.
- `lazy_update`: Updates only the rows that a row-sparse gradient has. Default: true.
"""
@operator adam_update(; lr, beta1 = omitted, beta2 = omitted, epsilon = omitted, wd = omitted, rescale_grad = omitted, clip_gradient = omitted, lazy_update = omitted) "adam_update"
const _sparse_adam_update = adam_update

"""
    ElementWiseSum(args...)

The sum of the arrays.
"""
@operator ElementWiseSum() "add_n"
const add_n = ElementWiseSum
const _sparse_ElementWiseSum = ElementWiseSum
const _sparse_add_n = ElementWiseSum

"""
    all_finite(data; init_output)

1 if no element is infinite or NaN, else 0.

- `init_output`: If false, the answer is 0 also when the given output was 0. Default: true.
"""
@operator all_finite(; init_output = omitted) "all_finite"

"""
    amp_cast(data; dtype)

Converts a float32 or half array to another dtype.

- `dtype`: The result's dtype, if the input is converted. One of "bfloat16", "float16", "float32", "float64", "int32", "int64", "int8", "uint8".
"""
@operator amp_cast(; dtype) "amp_cast"

"""
    amp_multicast(data...; num_outputs, cast_narrow)

Converts float32 and half arrays to the widest of their dtypes.

- `num_outputs`: The number of inputs, and of outputs.
- `cast_narrow`: Chooses the narrowest dtype instead of the widest. Default: false.
"""
@operator amp_multicast(; num_outputs, cast_narrow = omitted) "amp_multicast"

"""
    arccos(data)

The inverse cosine, in radians.
"""
@operator arccos() "arccos"
const _sparse_arccos = arccos

"""
    arccosh(data)

The inverse hyperbolic cosine.
"""
@operator arccosh() "arccosh"
const _sparse_arccosh = arccosh

"""
    arcsin(data)

The inverse sine, in radians.
"""
@operator arcsin() "arcsin"
const _sparse_arcsin = arcsin

"""
    arcsinh(data)

The inverse hyperbolic sine.
"""
@operator arcsinh() "arcsinh"
const _sparse_arcsinh = arcsinh

"""
    arctan(data)

The inverse tangent, in radians.
"""
@operator arctan() "arctan"
const _sparse_arctan = arctan

"""
    arctanh(data)

The inverse hyperbolic tangent.
"""
@operator arctanh() "arctanh"
const _sparse_arctanh = arctanh

"""
    argmax(data; axis, keepdims)

The position of the first maximum along an axis.

- `axis`: The axis to search; the flattened array if None. Default: None.
- `keepdims`: Keeps the reduced axis, with size 1. Default: false.
"""
@operator argmax(; axis = omitted, keepdims = omitted) "argmax"

"""
    argmax_channel(data)

The position of the first maximum along axis 1.
"""
@operator argmax_channel() "argmax_channel"

"""
    argmin(data; axis, keepdims)

The position of the first minimum along an axis.

- `axis`: The axis to search; the flattened array if None. Default: None.
- `keepdims`: Keeps the reduced axis, with size 1. Default: false.
"""
@operator argmin(; axis = omitted, keepdims = omitted) "argmin"

"""
    argsort(data; axis, is_ascend, dtype)

The positions that put the elements in order along an axis.

- `axis`: The axis to sort along; the flattened array if None. Default: -1.
- `is_ascend`: Puts the smallest first. Default: true.
- `dtype`: The positions' dtype. One of "float16", "float32", "float64", "int32", "int64", "uint8". Default: float32.
"""
@operator argsort(; axis = omitted, is_ascend = omitted, dtype = omitted) "argsort"
const _npi_argsort = argsort

"""
    batch_dot(lhs, rhs; transpose_a, transpose_b, forward_stype)

The products of two stacks of matrices.

- `transpose_a`: Sums over the first axis of lhs, or for a stack transposes its matrices. Default: false.
- `transpose_b`: Sums over the last axis of rhs, or for a stack transposes its matrices. Default: false.
- `forward_stype`: The result's storage type. One of None, "csr", "default", "row_sparse". Default: None.
"""
@operator batch_dot(; transpose_a = omitted, transpose_b = omitted, forward_stype = omitted) "batch_dot"
const _npx_batch_dot = batch_dot

"""
    batch_take(a, indices)

One element of each line along the last axis.
"""
@operator batch_take() "batch_take"

"""
    broadcast_add(lhs, rhs)

The sum.
"""
@operator broadcast_add() "broadcast_add"
const broadcast_plus = broadcast_add
const _sparse_broadcast_add = broadcast_add
const _sparse_broadcast_plus = broadcast_add

"""
    broadcast_axes(data; axis, size)

Stretches the given axes of size 1.

- `axis`: The axes to stretch, each of size 1. Default: [].
- `size`: Their new sizes. Default: [].
"""
@operator broadcast_axes(; axis = omitted, size = omitted) "broadcast_axis"
const broadcast_axis = broadcast_axes

"""
    broadcast_div(lhs, rhs)

The quotient; integers truncate.
"""
@operator broadcast_div() "broadcast_div"
const _sparse_broadcast_div = broadcast_div

"""
    broadcast_equal(lhs, rhs)

1 where the two are equal, else 0.
"""
@operator broadcast_equal() "broadcast_equal"

"""
    broadcast_greater(lhs, rhs)

1 where the first is greater, else 0.
"""
@operator broadcast_greater() "broadcast_greater"

"""
    broadcast_greater_equal(lhs, rhs)

1 where the first is greater or equal, else 0.
"""
@operator broadcast_greater_equal() "broadcast_greater_equal"

"""
    broadcast_hypot(lhs, rhs)

The hypotenuse of two legs.
"""
@operator broadcast_hypot() "broadcast_hypot"

"""
    broadcast_lesser(lhs, rhs)

1 where the first is less, else 0.
"""
@operator broadcast_lesser() "broadcast_lesser"

"""
    broadcast_lesser_equal(lhs, rhs)

1 where the first is less or equal, else 0.
"""
@operator broadcast_lesser_equal() "broadcast_lesser_equal"

"""
    broadcast_like(lhs, rhs; lhs_axes, rhs_axes)

Stretches axes of lhs to the sizes of rhs.

- `lhs_axes`: The axes of lhs to stretch; all of them if None. Default: None.
- `rhs_axes`: The axes of rhs that give their sizes. Default: None.
"""
@operator broadcast_like(; lhs_axes = omitted, rhs_axes = omitted) "broadcast_like"

"""
    broadcast_logical_and(lhs, rhs)

1 where both are nonzero, else 0.
"""
@operator broadcast_logical_and() "broadcast_logical_and"

"""
    broadcast_logical_or(lhs, rhs)

1 where either is nonzero, else 0.
"""
@operator broadcast_logical_or() "broadcast_logical_or"

"""
    broadcast_logical_xor(lhs, rhs)

1 where exactly one is nonzero, else 0.
"""
@operator broadcast_logical_xor() "broadcast_logical_xor"

"""
    broadcast_maximum(lhs, rhs)

The larger of the two.
"""
@operator broadcast_maximum() "broadcast_maximum"
const _npi_maximum = broadcast_maximum

"""
    broadcast_minimum(lhs, rhs)

The smaller of the two.
"""
@operator broadcast_minimum() "broadcast_minimum"
const _npi_minimum = broadcast_minimum

"""
    broadcast_mod(lhs, rhs)

The remainder, with the divisor's sign.
"""
@operator broadcast_mod() "broadcast_mod"

"""
    broadcast_mul(lhs, rhs)

The product.
"""
@operator broadcast_mul() "broadcast_mul"
const _sparse_broadcast_mul = broadcast_mul

"""
    broadcast_not_equal(lhs, rhs)

1 where the two differ, else 0.
"""
@operator broadcast_not_equal() "broadcast_not_equal"

"""
    broadcast_power(lhs, rhs)

The power.
"""
@operator broadcast_power() "broadcast_power"

"""
    broadcast_minus(lhs, rhs)

The difference.
"""
@operator broadcast_minus() "broadcast_sub"
const broadcast_sub = broadcast_minus
const _sparse_broadcast_minus = broadcast_minus
const _sparse_broadcast_sub = broadcast_minus

"""
    broadcast_to(data; shape)

Stretches axes of size 1 to a shape.

- `shape`: The result's shape, where 0 keeps the input's size. Default: [].
"""
@operator broadcast_to(; shape = omitted) "broadcast_to"

"""
    cast_storage(data; stype)

Converts to another storage type.

- `stype`: The result's storage type. One of "csr", "default", "row_sparse".
"""
@operator cast_storage(; stype) "cast_storage"
const _sparse_cast_storage = cast_storage

"""
    cbrt(data)

The cube root.
"""
@operator cbrt() "cbrt"
const _sparse_cbrt = cbrt

"""
    ceil(data)

Rounds up.
"""
@operator ceil() "ceil"
const _sparse_ceil = ceil

"""
    clip(data; a_min, a_max)

Limits each element to an interval.

- `a_min`: The lower bound.
- `a_max`: The upper bound.
"""
@operator clip(; a_min, a_max) "clip"
const _npi_clip = clip
const _sparse_clip = clip

"""
    col2im(data; output_size, kernel, stride, dilate, pad)

Adds each column into its window of an image.

- `output_size`: The result's spatial sizes.
- `kernel`: The window's size along 1, 2 or 3 spatial axes.
- `stride`: The distance between windows; 1 by default. Default: [].
- `dilate`: The distance between a window's taps; 1 by default. Default: [].
- `pad`: The positions cut from both sides. Default: [].
"""
@operator col2im(; output_size, kernel, stride = omitted, dilate = omitted, pad = omitted) "col2im"

"""
    cos(data)

The cosine, of radians.
"""
@operator cos() "cos"
const _sparse_cos = cos

"""
    cosh(data)

The hyperbolic cosine.
"""
@operator cosh() "cosh"
const _sparse_cosh = cosh

"""
    degrees(data)

Radians as degrees.
"""
@operator degrees() "degrees"
const _sparse_degrees = degrees

"""
    depth_to_space(data; block_size)

Spreads channels over blocks of positions.

- `block_size`: The side of each block.
"""
@operator depth_to_space(; block_size) "depth_to_space"

"""
    diag(data; k, axis1, axis2)

A diagonal of the array, or a matrix with a vector as its diagonal.

- `k`: How far above the main diagonal it lies. Default: 0.
- `axis1`: The axis of the rows. Default: 0.
- `axis2`: The axis of the columns. Default: 1.
"""
@operator diag(; k = omitted, axis1 = omitted, axis2 = omitted) "diag"

"""
    dot(lhs, rhs; transpose_a, transpose_b, forward_stype)

Sums products over the last axis of lhs and the first of rhs.

- `transpose_a`: Sums over the first axis of lhs, or for a stack transposes its matrices. Default: false.
- `transpose_b`: Sums over the last axis of rhs, or for a stack transposes its matrices. Default: false.
- `forward_stype`: The result's storage type. One of None, "csr", "default", "row_sparse". Default: None.
"""
@operator dot(; transpose_a = omitted, transpose_b = omitted, forward_stype = omitted) "dot"
const _sparse_dot = dot

"""
    elemwise_add(lhs, rhs)

The sum.
"""
@operator elemwise_add() "elemwise_add"
const _Plus = elemwise_add
const _add = elemwise_add
const _plus = elemwise_add
const _sparse_elemwise_add = elemwise_add

"""
    elemwise_div(lhs, rhs)

The quotient; integers truncate.
"""
@operator elemwise_div() "elemwise_div"
const _Div = elemwise_div
const _div = elemwise_div
const _sparse_elemwise_div = elemwise_div

"""
    elemwise_mul(lhs, rhs)

The product.
"""
@operator elemwise_mul() "elemwise_mul"
const _Mul = elemwise_mul
const _mul = elemwise_mul
const _sparse_elemwise_mul = elemwise_mul

"""
    elemwise_sub(lhs, rhs)

The difference.
"""
@operator elemwise_sub() "elemwise_sub"
const _Minus = elemwise_sub
const _minus = elemwise_sub
const _sparse_elemwise_sub = elemwise_sub
const _sub = elemwise_sub

"""
    erf(data)

The error function.
"""
@operator erf() "erf"
const _npx_erf = erf

"""
    erfinv(data)

The inverse of the error function.
"""
@operator erfinv() "erfinv"
const _npx_erfinv = erfinv

"""
    exp(data)

The exponential.
"""
@operator exp() "exp"
const _sparse_exp = exp

"""
    expand_dims(data; axis)

Inserts an axis of size 1.

- `axis`: The new axis's position in the result.
"""
@operator expand_dims(; axis) "expand_dims"
const _npi_expand_dims = expand_dims

"""
    expm1(data)

exp(x) - 1, accurate near zero.
"""
@operator expm1() "expm1"
const _sparse_expm1 = expm1

"""
    fill_element_0index(lhs, mhs, rhs)

lhs, with element rhs[i] of row i set to mhs[i].
"""
@operator fill_element_0index() "fill_element_0index"

"""
    fix(data)

Rounds towards zero.
"""
@operator fix() "fix"
const _sparse_fix = fix

"""
    floor(data)

Rounds down.
"""
@operator floor() "floor"
const _sparse_floor = floor

"""
    ftml_update(weight, grad, d, v, z; lr, beta1, beta2, epsilon, t, wd, rescale_grad, clip_grad)

A step of Follow the Moving Leader.

- `lr`: The learning rate.
- `beta1`: The decay of the gradient's mean. Default: 0.6.
- `beta2`: The decay of the mean of its square. Default: 0.999.
- `epsilon`: Keeps the divisor from zero. Default: 1e-08.
- `t`: The number of this step, from 1.
- `wd`: The weight decay. Default: 0.
- `rescale_grad`: Scales the gradient first. Default: 1.
- `clip_grad`: Limits the gradient's magnitude, unless it is negative. Default: -1.
"""
@operator ftml_update(; lr, beta1 = omitted, beta2 = omitted, epsilon = omitted, t, wd = omitted, rescale_grad = omitted, clip_grad = omitted) "ftml_update"

"""
    ftrl_update(weight, grad, z, n; lr, lamda1, beta, wd, rescale_grad, clip_gradient)

A step of FTRL-Proximal.

- `lr`: The learning rate.
- `lamda1`: The strength of the L1 penalty. Default: 0.01.
- `beta`: Smooths each element's learning rate. Default: 1.
- `wd`: The weight decay. Default: 0.
- `rescale_grad`: Scales the gradient first. Default: 1.
- `clip_gradient`: Limits the gradient's magnitude, unless it is negative. Default: -1.
"""
@operator ftrl_update(; lr, lamda1 = omitted, beta = omitted, wd = omitted, rescale_grad = omitted, clip_gradient = omitted) "ftrl_update"
const _sparse_ftrl_update = ftrl_update

"""
    gamma(data)

The gamma function.
"""
@operator gamma() "gamma"
const _npx_gamma = gamma
const _sparse_gamma = gamma

"""
    gammaln(data)

log(abs(gamma(x))).
"""
@operator gammaln() "gammaln"
const _npx_gammaln = gammaln
const _sparse_gammaln = gammaln

"""
    gather_nd(data, indices)

The slices at coordinates on the leading axes.
"""
@operator gather_nd() "gather_nd"
const _npi_gather_nd = gather_nd
const _npx_gather_nd = gather_nd

"""
    hard_sigmoid(data; alpha, beta)

A straight line, limited to [0, 1].

- `alpha`: The slope. Default: 0.2.
- `beta`: The value at zero. Default: 0.5.
"""
@operator hard_sigmoid(; alpha = omitted, beta = omitted) "hard_sigmoid"

"""
    im2col(data; kernel, stride, dilate, pad)

Each window of an image as a column.

- `kernel`: The window's size along 1, 2 or 3 spatial axes.
- `stride`: The distance between windows; 1 by default. Default: [].
- `dilate`: The distance between a window's taps; 1 by default. Default: [].
- `pad`: The zeros added on both sides. Default: [].
"""
@operator im2col(; kernel, stride = omitted, dilate = omitted, pad = omitted) "im2col"

"""
    khatri_rao(args...)

The Kronecker product of the matrices, column by column.
"""
@operator khatri_rao() "khatri_rao"

"""
    lamb_update_phase1(weight, grad, mean, var; beta1, beta2, epsilon, t, bias_correction, wd, rescale_grad, clip_gradient)

The direction of a step of LAMB.

- `beta1`: The decay of the gradient's mean. Default: 0.9.
- `beta2`: The decay of the mean of its square. Default: 0.999.
- `epsilon`: Keeps the divisor from zero. Default: 1e-06.
- `t`: The number of this step, from 1.
- `bias_correction`: Corrects the running averages for having started at zero. Default: true.
- `wd`: The weight decay.
- `rescale_grad`: Scales the gradient first. Default: 1.
- `clip_gradient`: Limits the gradient's magnitude, unless it is negative. Default: -1.
"""
@operator lamb_update_phase1(; beta1 = omitted, beta2 = omitted, epsilon = omitted, t, bias_correction = omitted, wd, rescale_grad = omitted, clip_gradient = omitted) "lamb_update_phase1"

"""
    lamb_update_phase2(weight, g, r1, r2; lr, lower_bound, upper_bound)

A step of LAMB along g, given the norms of weight and g.

- `lr`: The learning rate.
- `lower_bound`: The least that the weight's norm counts as, unless it is negative. Default: -1.
- `upper_bound`: The most that it counts as, unless it is negative. Default: -1.
"""
@operator lamb_update_phase2(; lr, lower_bound = omitted, upper_bound = omitted) "lamb_update_phase2"

"""
    log(data)

The natural logarithm.
"""
@operator log() "log"
const _sparse_log = log

"""
    log10(data)

The logarithm to base 10.
"""
@operator log10() "log10"
const _sparse_log10 = log10

"""
    log1p(data)

log(1 + x), accurate near zero.
"""
@operator log1p() "log1p"
const _sparse_log1p = log1p

"""
    log2(data)

The logarithm to base 2.
"""
@operator log2() "log2"
const _sparse_log2 = log2

"""
    log_softmax(data; axis, temperature, dtype, use_length)

The logarithm of softmax, computed stably.

- `axis`: The axis that sums to 1. Default: -1.
- `temperature`: Divides the data first. Default: None.
- `dtype`: The result's dtype, if it is not the input's. One of None, "float16", "float32", "float64". Default: None.
- `use_length`: Takes each line's length from a second input; positions past it give 0. Default: false.
"""
@operator log_softmax(; axis = omitted, temperature = omitted, dtype = omitted, use_length = omitted) "log_softmax"
const _npx_log_softmax = log_softmax

"""
    logical_not(data)

1 for zero, and 0 for anything else.
"""
@operator logical_not() "logical_not"

"""
    make_loss(data)

The data, as a loss: its gradient is 1.
"""
@operator make_loss() "make_loss"
const _sparse_make_loss = make_loss

"""
    max(data; axis, keepdims, exclude)

The maximum along axes.

- `axis`: The axes to reduce; all of them if none is given. Default: None.
- `keepdims`: Keeps the reduced axes, with size 1. Default: false.
- `exclude`: Reduces the axes that are not in `axis` instead. Default: false.
"""
@operator max(; axis = omitted, keepdims = omitted, exclude = omitted) "max"
const max_axis = max

"""
    mean(data; axis, keepdims, exclude)

The mean along axes.

- `axis`: The axes to reduce; all of them if none is given. Default: None.
- `keepdims`: Keeps the reduced axes, with size 1. Default: false.
- `exclude`: Reduces the axes that are not in `axis` instead. Default: false.
"""
@operator mean(; axis = omitted, keepdims = omitted, exclude = omitted) "mean"
const _sparse_mean = mean

"""
    min(data; axis, keepdims, exclude)

The minimum along axes.

- `axis`: The axes to reduce; all of them if none is given. Default: None.
- `keepdims`: Keeps the reduced axes, with size 1. Default: false.
- `exclude`: Reduces the axes that are not in `axis` instead. Default: false.
"""
@operator min(; axis = omitted, keepdims = omitted, exclude = omitted) "min"
const min_axis = min

"""
    moments(data; axes, keepdims)

The mean and the variance along axes.

- `axes`: The axes to reduce; all of them if none is given. Default: None.
- `keepdims`: Keeps the reduced axes, with size 1. Default: false.
"""
@operator moments(; axes = omitted, keepdims = omitted) "moments"

"""
    mp_lamb_update_phase1(weight, grad, mean, var, weight32; beta1, beta2, epsilon, t, bias_correction, wd, rescale_grad, clip_gradient)

The direction of a step of LAMB.

- `beta1`: The decay of the gradient's mean. Default: 0.9.
- `beta2`: The decay of the mean of its square. Default: 0.999.
- `epsilon`: Keeps the divisor from zero. Default: 1e-06.
- `t`: The number of this step, from 1.
- `bias_correction`: Corrects the running averages for having started at zero. Default: true.
- `wd`: The weight decay.
- `rescale_grad`: Scales the gradient first. Default: 1.
- `clip_gradient`: Limits the gradient's magnitude, unless it is negative. Default: -1.
"""
@operator mp_lamb_update_phase1(; beta1 = omitted, beta2 = omitted, epsilon = omitted, t, bias_correction = omitted, wd, rescale_grad = omitted, clip_gradient = omitted) "mp_lamb_update_phase1"

"""
    mp_lamb_update_phase2(weight, g, r1, r2, weight32; lr, lower_bound, upper_bound)

A step of LAMB along g, given the norms of weight and g.

- `lr`: The learning rate.
- `lower_bound`: The least that the weight's norm counts as, unless it is negative. Default: -1.
- `upper_bound`: The most that it counts as, unless it is negative. Default: -1.
"""
@operator mp_lamb_update_phase2(; lr, lower_bound = omitted, upper_bound = omitted) "mp_lamb_update_phase2"

"""
    mp_nag_mom_update(weight, grad, mom, weight32; lr, momentum, wd, rescale_grad, clip_gradient)

A step of Nesterov's accelerated gradient.

- `lr`: The learning rate.
- `momentum`: The share of the last step that is repeated. Default: 0.
- `wd`: The weight decay. Default: 0.
- `rescale_grad`: Scales the gradient first. Default: 1.
- `clip_gradient`: Limits the gradient's magnitude, unless it is negative. Default: -1.
"""
@operator mp_nag_mom_update(; lr, momentum = omitted, wd = omitted, rescale_grad = omitted, clip_gradient = omitted) "mp_nag_mom_update"

"""
    mp_sgd_mom_update(weight, grad, mom, weight32; lr, momentum, wd, rescale_grad, clip_gradient, lazy_update)

A step of stochastic gradient descent.

- `lr`: The learning rate.
- `momentum`: The share of the last step that is repeated. Default: 0.
- `wd`: The weight decay. Default: 0.
- `rescale_grad`: Scales the gradient first. Default: 1.
- `clip_gradient`: Limits the gradient's magnitude, unless it is negative. Default: -1.
- `lazy_update`: Updates only the rows that a row-sparse gradient has. Default: true.
"""
@operator mp_sgd_mom_update(; lr, momentum = omitted, wd = omitted, rescale_grad = omitted, clip_gradient = omitted, lazy_update = omitted) "mp_sgd_mom_update"

"""
    mp_sgd_update(weight, grad, weight32; lr, wd, rescale_grad, clip_gradient, lazy_update)

A step of stochastic gradient descent.

- `lr`: The learning rate.
- `wd`: The weight decay. Default: 0.
- `rescale_grad`: Scales the gradient first. Default: 1.
- `clip_gradient`: Limits the gradient's magnitude, unless it is negative. Default: -1.
- `lazy_update`: Updates only the rows that a row-sparse gradient has. Default: true.
"""
@operator mp_sgd_update(; lr, wd = omitted, rescale_grad = omitted, clip_gradient = omitted, lazy_update = omitted) "mp_sgd_update"

"""
    multi_all_finite(data...; num_arrays, init_output)

1 if no element is infinite or NaN, else 0.

- `num_arrays`: The number of inputs. Default: 1.
- `init_output`: If false, the answer is 0 also when the given output was 0. Default: true.
"""
@operator multi_all_finite(; num_arrays = omitted, init_output = omitted) "multi_all_finite"

"""
    multi_lars(lrs, weights_sum_sq, grads_sum_sq, wds; eta, eps, rescale_grad)

The learning rates that LARS gives to several weights.

- `eta`: The trust coefficient.
- `eps`: Keeps the divisor from zero.
- `rescale_grad`: Scales the gradient first. Default: 1.
"""
@operator multi_lars(; eta, eps, rescale_grad = omitted) "multi_lars"

"""
    multi_mp_sgd_mom_update(data...; lrs, wds, momentum, rescale_grad, clip_gradient, num_weights)

A step of stochastic gradient descent for several weights.

- `lrs`: The learning rate of each weight.
- `wds`: The decay of each weight.
- `momentum`: The share of the last step that is repeated. Default: 0.
- `rescale_grad`: Scales the gradients first. Default: 1.
- `clip_gradient`: Limits the gradients' magnitude, unless it is negative. Default: -1.
- `num_weights`: The number of weights. Default: 1.
"""
@operator multi_mp_sgd_mom_update(; lrs, wds, momentum = omitted, rescale_grad = omitted, clip_gradient = omitted, num_weights = omitted) "multi_mp_sgd_mom_update"

"""
    multi_mp_sgd_update(data...; lrs, wds, rescale_grad, clip_gradient, num_weights)

A step of stochastic gradient descent for several weights.

- `lrs`: The learning rate of each weight.
- `wds`: The decay of each weight.
- `rescale_grad`: Scales the gradients first. Default: 1.
- `clip_gradient`: Limits the gradients' magnitude, unless it is negative. Default: -1.
- `num_weights`: The number of weights. Default: 1.
"""
@operator multi_mp_sgd_update(; lrs, wds, rescale_grad = omitted, clip_gradient = omitted, num_weights = omitted) "multi_mp_sgd_update"

"""
    multi_sgd_mom_update(data...; lrs, wds, momentum, rescale_grad, clip_gradient, num_weights)

A step of stochastic gradient descent for several weights.

- `lrs`: The learning rate of each weight.
- `wds`: The decay of each weight.
- `momentum`: The share of the last step that is repeated. Default: 0.
- `rescale_grad`: Scales the gradients first. Default: 1.
- `clip_gradient`: Limits the gradients' magnitude, unless it is negative. Default: -1.
- `num_weights`: The number of weights. Default: 1.
"""
@operator multi_sgd_mom_update(; lrs, wds, momentum = omitted, rescale_grad = omitted, clip_gradient = omitted, num_weights = omitted) "multi_sgd_mom_update"

"""
    multi_sgd_update(data...; lrs, wds, rescale_grad, clip_gradient, num_weights)

A step of stochastic gradient descent for several weights.

- `lrs`: The learning rate of each weight.
- `wds`: The decay of each weight.
- `rescale_grad`: Scales the gradients first. Default: 1.
- `clip_gradient`: Limits the gradients' magnitude, unless it is negative. Default: -1.
- `num_weights`: The number of weights. Default: 1.
"""
@operator multi_sgd_update(; lrs, wds, rescale_grad = omitted, clip_gradient = omitted, num_weights = omitted) "multi_sgd_update"

"""
    multi_sum_sq(data...; num_arrays)

Each array's sum of squares, as float32.

- `num_arrays`: The number of inputs.
"""
@operator multi_sum_sq(; num_arrays) "multi_sum_sq"

"""
    nag_mom_update(weight, grad, mom; lr, momentum, wd, rescale_grad, clip_gradient)

A step of Nesterov's accelerated gradient.

- `lr`: The learning rate.
- `momentum`: The share of the last step that is repeated. Default: 0.
- `wd`: The weight decay. Default: 0.
- `rescale_grad`: Scales the gradient first. Default: 1.
- `clip_gradient`: Limits the gradient's magnitude, unless it is negative. Default: -1.
"""
@operator nag_mom_update(; lr, momentum = omitted, wd = omitted, rescale_grad = omitted, clip_gradient = omitted) "nag_mom_update"

"""
    nanprod(data; axis, keepdims, exclude)

The product along axes, leaving out NaN.

- `axis`: The axes to reduce; all of them if none is given. Default: None.
- `keepdims`: Keeps the reduced axes, with size 1. Default: false.
- `exclude`: Reduces the axes that are not in `axis` instead. Default: false.
"""
@operator nanprod(; axis = omitted, keepdims = omitted, exclude = omitted) "nanprod"

"""
    nansum(data; axis, keepdims, exclude)

The sum along axes, leaving out NaN.

- `axis`: The axes to reduce; all of them if none is given. Default: None.
- `keepdims`: Keeps the reduced axes, with size 1. Default: false.
- `exclude`: Reduces the axes that are not in `axis` instead. Default: false.
"""
@operator nansum(; axis = omitted, keepdims = omitted, exclude = omitted) "nansum"

"""
    negative(data)

-x.
"""
@operator negative() "negative"
const _sparse_negative = negative

"""
    norm(data; ord, axis, out_dtype, keepdims)

The L1 or L2 norm along axes.

- `ord`: 1 or 2. Default: 2.
- `axis`: The axes to reduce; all of them if none is given. Default: None.
- `out_dtype`: The result's dtype, if it is not the input's. One of None, "float16", "float32", "float64", "int32", "int64", "int8". Default: None.
- `keepdims`: Keeps the reduced axes, with size 1. Default: false.
"""
@operator norm(; ord = omitted, axis = omitted, out_dtype = omitted, keepdims = omitted) "norm"
const _sparse_norm = norm

"""
    one_hot(indices; depth, on_value, off_value, dtype)

For each index, a vector that marks its position.

- `depth`: The length of the new last axis.
- `on_value`: The value at each index. Default: 1.
- `off_value`: The value everywhere else. Default: 0.
- `dtype`: The result's dtype. One of "bfloat16", "float16", "float32", "float64", "int32", "int64", "int8", "uint8". Default: float32.
"""
@operator one_hot(; depth, on_value = omitted, off_value = omitted, dtype = omitted) "one_hot"
const _npx_one_hot = one_hot

"""
    ones_like(data)

Ones in the array's shape and dtype.
"""
@operator ones_like() "ones_like"

"""
    choose_element_0index(data, index; axis, keepdims, mode)

One element of each line along an axis.

- `axis`: The axis to select along. Default: -1.
- `keepdims`: Keeps that axis, with size 1. Default: false.
- `mode`: What becomes of an index that is out of range. One of "clip", "wrap". Default: clip.
"""
@operator choose_element_0index(; axis = omitted, keepdims = omitted, mode = omitted) "pick"
const pick = choose_element_0index
const _npx_pick = choose_element_0index

"""
    preloaded_multi_mp_sgd_mom_update(data...; momentum, rescale_grad, clip_gradient, num_weights)

A step of stochastic gradient descent for several weights, with rates and decays in arrays.

- `momentum`: The share of the last step that is repeated. Default: 0.
- `rescale_grad`: Scales the gradient first. Default: 1.
- `clip_gradient`: Limits the gradient's magnitude, unless it is negative. Default: -1.
- `num_weights`: The number of weights. Default: 1.
"""
@operator preloaded_multi_mp_sgd_mom_update(; momentum = omitted, rescale_grad = omitted, clip_gradient = omitted, num_weights = omitted) "preloaded_multi_mp_sgd_mom_update"

"""
    preloaded_multi_mp_sgd_update(data...; rescale_grad, clip_gradient, num_weights)

A step of stochastic gradient descent for several weights, with rates and decays in arrays.

- `rescale_grad`: Scales the gradient first. Default: 1.
- `clip_gradient`: Limits the gradient's magnitude, unless it is negative. Default: -1.
- `num_weights`: The number of weights. Default: 1.
"""
@operator preloaded_multi_mp_sgd_update(; rescale_grad = omitted, clip_gradient = omitted, num_weights = omitted) "preloaded_multi_mp_sgd_update"

"""
    preloaded_multi_sgd_mom_update(data...; momentum, rescale_grad, clip_gradient, num_weights)

A step of stochastic gradient descent for several weights, with rates and decays in arrays.

- `momentum`: The share of the last step that is repeated. Default: 0.
- `rescale_grad`: Scales the gradient first. Default: 1.
- `clip_gradient`: Limits the gradient's magnitude, unless it is negative. Default: -1.
- `num_weights`: The number of weights. Default: 1.
"""
@operator preloaded_multi_sgd_mom_update(; momentum = omitted, rescale_grad = omitted, clip_gradient = omitted, num_weights = omitted) "preloaded_multi_sgd_mom_update"

"""
    preloaded_multi_sgd_update(data...; rescale_grad, clip_gradient, num_weights)

A step of stochastic gradient descent for several weights, with rates and decays in arrays.

- `rescale_grad`: Scales the gradient first. Default: 1.
- `clip_gradient`: Limits the gradient's magnitude, unless it is negative. Default: -1.
- `num_weights`: The number of weights. Default: 1.
"""
@operator preloaded_multi_sgd_update(; rescale_grad = omitted, clip_gradient = omitted, num_weights = omitted) "preloaded_multi_sgd_update"

"""
    prod(data; axis, keepdims, exclude)

The product along axes.

- `axis`: The axes to reduce; all of them if none is given. Default: None.
- `keepdims`: Keeps the reduced axes, with size 1. Default: false.
- `exclude`: Reduces the axes that are not in `axis` instead. Default: false.
"""
@operator prod(; axis = omitted, keepdims = omitted, exclude = omitted) "prod"

"""
    radians(data)

Degrees as radians.
"""
@operator radians() "radians"
const _sparse_radians = radians

"""
    rcbrt(data)

1 / cbrt(x).
"""
@operator rcbrt() "rcbrt"

"""
    reciprocal(data)

1 / x.
"""
@operator reciprocal() "reciprocal"

"""
    relu(data)

max(x, 0).
"""
@operator relu() "relu"
const _sparse_relu = relu

"""
    repeat(data; repeats, axis)

Repeats each element along an axis.

- `repeats`: How often each element appears.
- `axis`: The axis to repeat along; the flattened array if None. Default: None.
"""
@operator repeat(; repeats, axis = omitted) "repeat"
const _np_repeat = repeat

"""
    reset_arrays(data...; num_arrays)

Fills the arrays with zeros.

- `num_arrays`: The number of arrays.
"""
@operator reset_arrays(; num_arrays) "reset_arrays"

"""
    reshape_like(lhs, rhs; lhs_begin, lhs_end, rhs_begin, rhs_end)

Gives lhs the shape of rhs, or part of it.

- `lhs_begin`: The first axis of lhs to replace. Default: None.
- `lhs_end`: The end of the axes of lhs to replace. Default: None.
- `rhs_begin`: The first axis of rhs to take. Default: None.
- `rhs_end`: The end of the axes of rhs to take. Default: None.
"""
@operator reshape_like(; lhs_begin = omitted, lhs_end = omitted, rhs_begin = omitted, rhs_end = omitted) "reshape_like"
const _npx_reshape_like = reshape_like

"""
    flip(data; axis)

Reverses the order along axes.

- `axis`: The axes to reverse.
"""
@operator flip(; axis) "reverse"
const reverse = flip

"""
    rint(data)

Rounds to the nearest integer, halves down.
"""
@operator rint() "rint"
const _sparse_rint = rint

"""
    rmsprop_update(weight, grad, n; lr, gamma1, epsilon, wd, rescale_grad, clip_gradient, clip_weights)

A step of RMSProp.

- `lr`: The learning rate.
- `gamma1`: The decay of the running averages. Default: 0.95.
- `epsilon`: Keeps the divisor from zero. Default: 1e-08.
- `wd`: The weight decay. Default: 0.
- `rescale_grad`: Scales the gradient first. Default: 1.
- `clip_gradient`: Limits the gradient's magnitude, unless it is negative. Default: -1.
- `clip_weights`: Limits the new weight's magnitude, unless it is negative. Default: -1.
"""
@operator rmsprop_update(; lr, gamma1 = omitted, epsilon = omitted, wd = omitted, rescale_grad = omitted, clip_gradient = omitted, clip_weights = omitted) "rmsprop_update"

"""
    rmspropalex_update(weight, grad, n, g, delta; lr, gamma1, gamma2, epsilon, wd, rescale_grad, clip_gradient, clip_weights)

A step of centred RMSProp with momentum.

- `lr`: The learning rate.
- `gamma1`: The decay of the running averages. Default: 0.95.
- `gamma2`: The share of the last step that is repeated. Default: 0.9.
- `epsilon`: Keeps the divisor from zero. Default: 1e-08.
- `wd`: The weight decay. Default: 0.
- `rescale_grad`: Scales the gradient first. Default: 1.
- `clip_gradient`: Limits the gradient's magnitude, unless it is negative. Default: -1.
- `clip_weights`: Limits the new weight's magnitude, unless it is negative. Default: -1.
"""
@operator rmspropalex_update(; lr, gamma1 = omitted, gamma2 = omitted, epsilon = omitted, wd = omitted, rescale_grad = omitted, clip_gradient = omitted, clip_weights = omitted) "rmspropalex_update"

"""
    round(data)

Rounds to the nearest integer, halves away from zero.
"""
@operator round() "round"
const _sparse_round = round

"""
    rsqrt(data)

1 / sqrt(x).
"""
@operator rsqrt() "rsqrt"
const _sparse_rsqrt = rsqrt

"""
    scatter_nd(data, indices; shape)

Zeros, with slices of data at coordinates on the leading axes.

- `shape`: The result's shape.
"""
@operator scatter_nd(; shape) "scatter_nd"

"""
    sgd_mom_update(weight, grad, mom; lr, momentum, wd, rescale_grad, clip_gradient, lazy_update)

A step of stochastic gradient descent.

- `lr`: The learning rate.
- `momentum`: The share of the last step that is repeated. Default: 0.
- `wd`: The weight decay. Default: 0.
- `rescale_grad`: Scales the gradient first. Default: 1.
- `clip_gradient`: Limits the gradient's magnitude, unless it is negative. Default: -1.
- `lazy_update`: Updates only the rows that a row-sparse gradient has. Default: true.
"""
@operator sgd_mom_update(; lr, momentum = omitted, wd = omitted, rescale_grad = omitted, clip_gradient = omitted, lazy_update = omitted) "sgd_mom_update"
const _sparse_sgd_mom_update = sgd_mom_update

"""
    sgd_update(weight, grad; lr, wd, rescale_grad, clip_gradient, lazy_update)

A step of stochastic gradient descent.

- `lr`: The learning rate.
- `wd`: The weight decay. Default: 0.
- `rescale_grad`: Scales the gradient first. Default: 1.
- `clip_gradient`: Limits the gradient's magnitude, unless it is negative. Default: -1.
- `lazy_update`: Updates only the rows that a row-sparse gradient has. Default: true.
"""
@operator sgd_update(; lr, wd = omitted, rescale_grad = omitted, clip_gradient = omitted, lazy_update = omitted) "sgd_update"
const _sparse_sgd_update = sgd_update

"""
    shape_array(data)

The data's shape, as a vector.
"""
@operator shape_array() "shape_array"
const _npx_shape_array = shape_array

"""
    sigmoid(data)

1 / (1 + exp(-x)).
"""
@operator sigmoid() "sigmoid"
const _sparse_sigmoid = sigmoid

"""
    sign(data)

-1, 0 or 1, by the sign.
"""
@operator sign() "sign"
const _sparse_sign = sign

"""
    signsgd_update(weight, grad; lr, wd, rescale_grad, clip_gradient)

A step against the gradient's sign.

- `lr`: The learning rate.
- `wd`: The weight decay. Default: 0.
- `rescale_grad`: Has no effect. Default: 1.
- `clip_gradient`: Has no effect. Default: -1.
"""
@operator signsgd_update(; lr, wd = omitted, rescale_grad = omitted, clip_gradient = omitted) "signsgd_update"

"""
    signum_update(weight, grad, mom; lr, momentum, wd, rescale_grad, clip_gradient, wd_lh)

A step along the momentum's sign.

- `lr`: The learning rate.
- `momentum`: The share of the last step that is repeated. Default: 0.
- `wd`: The weight decay. Default: 0.
- `rescale_grad`: Scales the gradient first. Default: 1.
- `clip_gradient`: Limits the gradient's magnitude, unless it is negative. Default: -1.
- `wd_lh`: A weight decay that bypasses the momentum. Default: 0.
"""
@operator signum_update(; lr, momentum = omitted, wd = omitted, rescale_grad = omitted, clip_gradient = omitted, wd_lh = omitted) "signum_update"

"""
    sin(data)

The sine, of radians.
"""
@operator sin() "sin"
const _sparse_sin = sin

"""
    sinh(data)

The hyperbolic sine.
"""
@operator sinh() "sinh"
const _sparse_sinh = sinh

"""
    size_array(data)

The number of the data's elements, as a vector.
"""
@operator size_array() "size_array"

"""
    crop(data; var"begin", var"end", step)

A part of the array, as Python slices it.

- `begin`: The first position along each leading axis; negative ones count from the end.
- `end`: The end along each, which is left out.
- `step`: The step along each. Default: [].
"""
@operator crop(; var"begin", var"end", step = omitted) "slice"
const slice = crop
const _npi_slice = crop
const _npx_slice = crop
const _sparse_slice = crop

"""
    slice_axis(data; axis, var"begin", var"end")

A range of positions along one axis.

- `axis`: The axis to slice.
- `begin`: The first position; a negative one counts from the end.
- `end`: The end, which is left out; the axis's end if None.
"""
@operator slice_axis(; axis, var"begin", var"end") "slice_axis"

"""
    slice_like(data, shape_like; axes)

The leading part of the array that has another's sizes.

- `axes`: The axes to cut; all of them if none is given. Default: [].
"""
@operator slice_like(; axes = omitted) "slice_like"

"""
    smooth_l1(data; scalar)

A parabola within 1 / scalar^2 of zero, continued by lines of slope 1.

- `scalar`: The square root of the parabola's curvature.
"""
@operator smooth_l1(; scalar) "smooth_l1"
const _npx_smooth_l1 = smooth_l1

"""
    softmax(data, length; axis, temperature, dtype, use_length)

Exponentials, scaled to sum to 1 along an axis.

- `axis`: The axis that sums to 1. Default: -1.
- `temperature`: Divides the data first. Default: None.
- `dtype`: The result's dtype, if it is not the input's. One of None, "float16", "float32", "float64". Default: None.
- `use_length`: Takes each line's length from a second input; positions past it give 0. Default: false.
"""
@operator softmax(; axis = omitted, temperature = omitted, dtype = omitted, use_length = omitted) "softmax"
const _npx_softmax = softmax

"""
    softmax_cross_entropy(data, label)

The total cross-entropy of each row's softmax with its label.
"""
@operator softmax_cross_entropy() "softmax_cross_entropy"

"""
    softmin(data; axis, temperature, dtype, use_length)

Softmax of the negated data.

- `axis`: The axis that sums to 1. Default: -1.
- `temperature`: Divides the data first. Default: None.
- `dtype`: The result's dtype, if it is not the input's. One of None, "float16", "float32", "float64". Default: None.
- `use_length`: Takes each line's length from a second input; positions past it give 0. Default: false.
"""
@operator softmin(; axis = omitted, temperature = omitted, dtype = omitted, use_length = omitted) "softmin"

"""
    softsign(data)

x / (1 + abs(x)).
"""
@operator softsign() "softsign"

"""
    sort(data; axis, is_ascend)

The elements in order along an axis.

- `axis`: The axis to sort along; the flattened array if None. Default: -1.
- `is_ascend`: Puts the smallest first. Default: true.
"""
@operator sort(; axis = omitted, is_ascend = omitted) "sort"
const _npi_sort = sort

"""
    space_to_depth(data; block_size)

Gathers blocks of positions into channels.

- `block_size`: The side of each block.
"""
@operator space_to_depth(; block_size) "space_to_depth"

"""
    sqrt(data)

The square root.
"""
@operator sqrt() "sqrt"
const _sparse_sqrt = sqrt

"""
    square(data)

x * x.
"""
@operator square() "square"
const _sparse_square = square

"""
    squeeze(data; axis)

Removes axes of size 1.

- `axis`: The axes to remove; all those of size 1 if None. Default: None.
"""
@operator squeeze(; axis = omitted) "squeeze"

"""
    stack(data...; axis)

Joins arrays of one shape along a new axis.

- `axis`: The new axis's position in the result. Default: 0.
"""
@operator stack(; axis = omitted) "stack"

"""
    sum(data; axis, keepdims, exclude)

The sum along axes.

- `axis`: The axes to reduce; all of them if none is given. Default: None.
- `keepdims`: Keeps the reduced axes, with size 1. Default: false.
- `exclude`: Reduces the axes that are not in `axis` instead. Default: false.
"""
@operator sum(; axis = omitted, keepdims = omitted, exclude = omitted) "sum"
const sum_axis = sum
const _sparse_sum = sum

"""
    take(a, indices; axis, mode)

The slices at the given indices along an axis.

- `axis`: The axis to select along. Default: 0.
- `mode`: What becomes of an index that is out of range. One of "clip", "raise", "wrap". Default: clip.
"""
@operator take(; axis = omitted, mode = omitted) "take"
const _npi_take = take

"""
    tan(data)

The tangent, of radians.
"""
@operator tan() "tan"
const _sparse_tan = tan

"""
    tanh(data)

The hyperbolic tangent.
"""
@operator tanh() "tanh"
const _sparse_tanh = tanh

"""
    tile(data; reps)

Repeats the whole array along each axis.

- `reps`: The number of copies along each of the last axes.
"""
@operator tile(; reps) "tile"
const _npi_tile = tile

"""
    topk(data; axis, k, ret_typ, is_ascend, dtype)

The k largest elements along an axis.

- `axis`: The axis to choose along; the flattened array if None. Default: -1.
- `k`: How many elements to choose; all of them if it is not positive. Default: 1.
- `ret_typ`: Their values, their positions, both, or the input's shape with 1 at those positions. One of "both", "indices", "mask", "value". Default: indices.
- `is_ascend`: Chooses the smallest instead of the largest. Default: false.
- `dtype`: The positions' dtype. One of "float16", "float32", "float64", "int32", "int64", "uint8". Default: float32.
"""
@operator topk(; axis = omitted, k = omitted, ret_typ = omitted, is_ascend = omitted, dtype = omitted) "topk"
const _npx_topk = topk

"""
    transpose(data; axes)

Permutes the axes.

- `axes`: For each axis of the result, the input's axis; reversed if none is given. Default: [].
"""
@operator transpose(; axes = omitted) "transpose"

"""
    trunc(data)

Rounds towards zero.
"""
@operator trunc() "trunc"
const _sparse_trunc = trunc

"""
    where(condition, x, y)

x where the condition, or its row, is nonzero, and y elsewhere.
"""
@operator where() "where"
const _sparse_where = where

"""
    zeros_like(data)

Zeros in the array's shape and dtype.
"""
@operator zeros_like() "zeros_like"
const _sparse_zeros_like = zeros_like

@internal_operators "
    _CachedOp _CachedOpThreadSafe _CrossDeviceCopy _NDArray _Native _adamw_update
    _backward_gather_nd _cond _copyto _npi_copyto _cvcopyMakeBorder _cvimdecode _npi_cvimdecode
    _cvimread _npi_cvimread _cvimresize _npi_cvimresize _DivScalar _div_scalar _Equal _equal
    _EqualScalar _equal_scalar _foreach _grad_add _Greater _greater _Greater_Equal _greater_equal
    _GreaterEqualScalar _greater_equal_scalar _GreaterScalar _greater_scalar _histogram
    _npi_histogram _Hypot _hypot _HypotScalar _hypot_scalar _npi_hypot_scalar
    _identity_with_attr_like_rhs _Lesser _lesser _Lesser_Equal _lesser_equal _LesserEqualScalar
    _lesser_equal_scalar _LesserScalar _lesser_scalar _linalg_syevd _Logical_And _logical_and
    _LogicalAndScalar _logical_and_scalar _Logical_Or _logical_or _LogicalOrScalar
    _logical_or_scalar _Logical_Xor _logical_xor _LogicalXorScalar _logical_xor_scalar _Maximum
    _maximum _MaximumScalar _maximum_scalar _npi_maximum_scalar _Minimum _minimum _MinimumScalar
    _minimum_scalar _npi_minimum_scalar _MinusScalar _minus_scalar _Mod _mod _ModScalar _mod_scalar
    _mp_adamw_update _MulScalar _mul_scalar _multi_adamw_update _multi_lamb_update
    _multi_mp_adamw_update _multi_mp_lamb_update _Not_Equal _not_equal _NotEqualScalar
    _not_equal_scalar _np_all _np_any _np_sometrue _np_atleast_1d _np_atleast_2d _np_atleast_3d
    _np_copy _np_diag _np_diagflat _np_diagonal _np_dot _np_amax _np_max _np_amin _np_min
    _np_moveaxis _np_prod _np_product _np_reshape _np_roll _np_squeeze _np_sum _np_trace
    _np_transpose _npi_abs _npi_absolute _npi_add _npi_add_scalar _npi_arange _npi_arccos
    _npi_arccosh _npi_arcsin _npi_arcsinh _npi_arctan _npi_arctan2 _npi_arctan2_scalar _npi_arctanh
    _npi_argmax _npi_argmin _npi_around _npi_average _npi_bernoulli _npi_bincount _npi_bitwise_and
    _npi_bitwise_and_scalar _npi_bitwise_not _npi_bitwise_or _npi_bitwise_or_scalar _npi_bitwise_xor
    _npi_bitwise_xor_scalar _npi_blackman _npi_boolean_mask_assign_scalar
    _npi_boolean_mask_assign_tensor _npi_broadcast_to _npi_cbrt _npi_ceil _npi_choice _npi_cholesky
    _npi_column_stack _npi_concatenate _npi_copysign _npi_copysign_scalar _npi_cos _npi_cosh
    _npi_degrees _npi_delete _npi_diag_indices_from _npi_diff _npi_dsplit _npi_dstack _npi_ediff1d
    _npi_eig _npi_eigh _npi_eigvals _npi_eigvalsh _npi_einsum _npi_equal _npi_equal_scalar _npi_exp
    _npi_expm1 _npi_exponential _npi_eye _npi_fix _npi_flip _npi_floor _npi_full_like _npi_gamma
    _npi_greater _npi_greater_equal _npi_greater_equal_scalar _npi_greater_scalar _npi_gumbel
    _npi_hamming _npi_hanning _npi_hsplit _npi_hstack _npi_hypot _npi_identity _npi_indices
    _npi_insert_scalar _npi_insert_slice _npi_insert_tensor _npi_isfinite _npi_isinf _npi_isnan
    _npi_isneginf _npi_isposinf _npi_lcm _npi_lcm_scalar _npi_ldexp _npi_ldexp_scalar _npi_less
    _npi_less_equal _npi_less_equal_scalar _npi_less_scalar _npi_log _npi_log10 _npi_log1p _npi_log2
    _npi_logical_not _npi_logistic _npi_logspace _npi_matmul _npi_mean _npi_mod _npi_mod_scalar
    _npi_multinomial _npi_multiply _npi_multiply_scalar _npi_nan_to_num _npi_negative _npi_norm
    _npi_normal _npi_normal_n _npi_not_equal _npi_not_equal_scalar _npi_ones _npi_pad _npi_pareto
    _npi_percentile _npi_pinv _npi_pinv_scalar_rcond _npi_polyval _npi_power _npi_power_scalar
    _npi_powerd _npi_radians _npi_rarctan2_scalar _npi_rayleigh _npi_rcopysign_scalar
    _npi_reciprocal _npi_rint _npi_rldexp_scalar _npi_rmod_scalar _npi_rot90 _npi_rpower_scalar
    _npi_rsubtract_scalar _npi_rtrue_divide_scalar _npi_share_memory _npi_sign _npi_sin _npi_sinh
    _npi_solve _npi_sqrt _npi_square _npi_stack _npi_std _npi_subtract _npi_subtract_scalar _npi_svd
    _npi_tan _npi_tanh _npi_tensordot _npi_tensordot_int_axes _npi_tensorinv _npi_tensorsolve
    _npi_tril _npi_true_divide _npi_true_divide_scalar _npi_trunc _npi_uniform _npi_uniform_n
    _npi_unique _npi_var _npi_vstack _npi_weibull _npi_where _npi_where_lscalar _npi_where_rscalar
    _npi_where_scalar2 _npi_zeros _npx_constraint_check _npi_nonzero _npx_nonzero _npx_relu
    _npi_reshape _npx_reshape _npx_sigmoid _onehot_encode _PlusScalar _plus_scalar _Power _power
    _PowerScalar _power_scalar _random_exponential_like _random_gamma_like
    _random_generalized_negative_binomial_like _random_negative_binomial_like _random_normal_like
    _random_poisson_like _random_uniform_like _RDivScalar _rdiv_scalar _RMinusScalar _rminus_scalar
    _RModScalar _rmod_scalar _npi_rnn_param_concat _rnn_param_concat _RPowerScalar _rpower_scalar
    _sample_unique_zipfian _scatter_elemwise_div _scatter_minus_scalar _scatter_plus_scalar
    _npi_scatter_set_nd _scatter_set_nd _set_value _sg_mkldnn_conv _sg_mkldnn_fully_connected
    _sg_mkldnn_selfatt_qk _sg_mkldnn_selfatt_valatt _crop_assign _npi_slice_assign _slice_assign
    _crop_assign_scalar _npi_slice_assign_scalar _slice_assign_scalar _sparse_adagrad_update
    _sparse_retain _npi_split _split_v2 _square_sum _while_loop _zeros_without_dtype
"
