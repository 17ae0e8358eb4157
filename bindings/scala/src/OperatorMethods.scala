// Generated from the registry by bindings/generate_operators.py; `make operators` updates it.

package mxrs

import Param.omitted

abstract class OperatorMethods[R] extends Calls[R] {
  /** Applies an activation function.
    * @param act_type The function. One of "relu", "sigmoid", "softrelu", "softsign", "tanh". */
  def Activation(data: NDArray, act_type: Param[String]): R = call("Activation", Seq(data), ("act_type", act_type))

  /** Normalises each channel by its statistics over the batch.
    * @param eps Added to the variance. Default: 0.001.
    * @param momentum The share of the running statistics that each training step keeps. Default: 0.9.
    * @param fix_gamma Uses a scale of 1, whatever gamma is. Default: true.
    * @param use_global_stats Uses the running statistics in training too. Default: false.
    * @param output_mean_var Also returns the mean and the inverse standard deviation. Default: false.
    * @param axis The axis of the channels. Default: 1.
    * @param cudnn_off Has no effect. Default: false.
    * @param min_calib_range Has no effect on float data. Default: None.
    * @param max_calib_range Has no effect on float data. Default: None. */
  def BatchNorm(data: NDArray, gamma: NDArray = null, beta: NDArray = null, moving_mean: NDArray = null, moving_var: NDArray = null, eps: Param[Double] = omitted, momentum: Param[Double] = omitted, fix_gamma: Param[Boolean] = omitted, use_global_stats: Param[Boolean] = omitted, output_mean_var: Param[Boolean] = omitted, axis: Param[Long] = omitted, cudnn_off: Param[Boolean] = omitted, min_calib_range: Param[Double] = omitted, max_calib_range: Param[Double] = omitted): R = call("BatchNorm", Seq(data, gamma, beta, moving_mean, moving_var), ("eps", eps), ("momentum", momentum), ("fix_gamma", fix_gamma), ("use_global_stats", use_global_stats), ("output_mean_var", output_mean_var), ("axis", axis), ("cudnn_off", cudnn_off), ("min_calib_range", min_calib_range), ("max_calib_range", max_calib_range))

  /** BatchNorm with the channels on axis 1.
    * @param eps Added to the variance. Default: 0.001.
    * @param momentum The share of the running statistics that each training step keeps. Default: 0.9.
    * @param fix_gamma Uses a scale of 1, whatever gamma is. Default: true.
    * @param use_global_stats Uses the running statistics in training too. Default: false.
    * @param output_mean_var Also returns the mean and the variance. Default: false. */
  def BatchNorm_v1(data: NDArray, gamma: NDArray = null, beta: NDArray = null, eps: Param[Double] = omitted, momentum: Param[Double] = omitted, fix_gamma: Param[Boolean] = omitted, use_global_stats: Param[Boolean] = omitted, output_mean_var: Param[Boolean] = omitted): R = call("BatchNorm_v1", Seq(data, gamma, beta), ("eps", eps), ("momentum", momentum), ("fix_gamma", fix_gamma), ("use_global_stats", use_global_stats), ("output_mean_var", output_mean_var))

  /** Interpolates images at a grid of points.
    * @param cudnn_off Has no effect. Default: None. */
  def BilinearSampler(data: NDArray, grid: NDArray = null, cudnn_off: Param[Boolean] = omitted): R = call("BilinearSampler", Seq(data, grid), ("cudnn_off", cudnn_off))

  /** A copy through which no gradient flows. */
  def BlockGrad(data: NDArray): R = call("BlockGrad", Seq(data))

  /** A copy through which no gradient flows. */
  def stop_gradient(data: NDArray): R = call("BlockGrad", Seq(data))

  /** The CTC loss of each example, from scores of shape (time, batch, class). It is 0 if the labels cannot fit.
    * @param use_data_lengths Takes the number of steps of each example from an input. Default: false.
    * @param use_label_lengths Takes the number of labels of each example from an input, instead of from the padding. Default: false.
    * @param blank_label The class that is the blank. Labels are padded with 0 if it is first, and -1 if last. One of "first", "last". Default: first. */
  def CTCLoss(data: NDArray, label: NDArray = null, data_lengths: NDArray = null, label_lengths: NDArray = null, use_data_lengths: Param[Boolean] = omitted, use_label_lengths: Param[Boolean] = omitted, blank_label: Param[String] = omitted): R = call("CTCLoss", Seq(data, label, data_lengths, label_lengths), ("use_data_lengths", use_data_lengths), ("use_label_lengths", use_label_lengths), ("blank_label", blank_label))

  /** The CTC loss of each example, from scores of shape (time, batch, class). It is 0 if the labels cannot fit.
    * @param use_data_lengths Takes the number of steps of each example from an input. Default: false.
    * @param use_label_lengths Takes the number of labels of each example from an input, instead of from the padding. Default: false.
    * @param blank_label The class that is the blank. Labels are padded with 0 if it is first, and -1 if last. One of "first", "last". Default: first. */
  def ctc_loss(data: NDArray, label: NDArray = null, data_lengths: NDArray = null, label_lengths: NDArray = null, use_data_lengths: Param[Boolean] = omitted, use_label_lengths: Param[Boolean] = omitted, blank_label: Param[String] = omitted): R = call("CTCLoss", Seq(data, label, data_lengths, label_lengths), ("use_data_lengths", use_data_lengths), ("use_label_lengths", use_label_lengths), ("blank_label", blank_label))

  /** Converts to another dtype; floats truncate.
    * @param dtype The result's dtype. One of "bfloat16", "bool", "float16", "float32", "float64", "int32", "int64", "int8", "uint8". */
  def Cast(data: NDArray, dtype: Param[String]): R = call("Cast", Seq(data), ("dtype", dtype))

  /** Converts to another dtype; floats truncate.
    * @param dtype The result's dtype. One of "bfloat16", "bool", "float16", "float32", "float64", "int32", "int64", "int8", "uint8". */
  def cast(data: NDArray, dtype: Param[String]): R = call("Cast", Seq(data), ("dtype", dtype))

  /** Joins arrays along an axis that they have.
    * @param dim The axis to join along. Default: 1. */
  def Concat(data: Seq[NDArray], dim: Param[Long] = omitted): R = call("Concat", data, ("dim", dim))

  /** Joins arrays along an axis that they have.
    * @param dim The axis to join along. Default: 1. */
  def concat(data: Seq[NDArray], dim: Param[Long] = omitted): R = call("Concat", data, ("dim", dim))

  /** Correlates data with filters, over 1 to 3 spatial axes.
    * @param kernel The kernel's size along 1, 2 or 3 spatial axes.
    * @param stride The distance between windows; 1 by default. Default: [].
    * @param dilate The distance between the kernel's taps; 1 by default. Default: [].
    * @param pad The zeros added on both sides. Default: [].
    * @param num_filter The number of output channels.
    * @param num_group The number of groups of channels that are convolved apart. Default: 1.
    * @param workspace Has no effect. Default: 1024.
    * @param no_bias Leaves out the bias. Default: false.
    * @param cudnn_tune Has no effect. One of None, "fastest", "limited_workspace", "off". Default: None.
    * @param cudnn_off Has no effect. Default: false.
    * @param layout The order of the axes of data, weight and result; channels first by default. One of None, "NCDHW", "NCHW", "NCW", "NDHWC", "NHWC". Default: None. */
  def Convolution(data: NDArray, weight: NDArray = null, bias: NDArray = null, kernel: Param[Seq[Long]], stride: Param[Seq[Long]] = omitted, dilate: Param[Seq[Long]] = omitted, pad: Param[Seq[Long]] = omitted, num_filter: Param[Long], num_group: Param[Long] = omitted, workspace: Param[Long] = omitted, no_bias: Param[Boolean] = omitted, cudnn_tune: Param[String] = omitted, cudnn_off: Param[Boolean] = omitted, layout: Param[String] = omitted): R = call("Convolution", Seq(data, weight, bias), ("kernel", kernel), ("stride", stride), ("dilate", dilate), ("pad", pad), ("num_filter", num_filter), ("num_group", num_group), ("workspace", workspace), ("no_bias", no_bias), ("cudnn_tune", cudnn_tune), ("cudnn_off", cudnn_off), ("layout", layout))

  /** Correlates data with filters, over 1 to 3 spatial axes.
    * @param kernel The kernel's size along 1, 2 or 3 spatial axes.
    * @param stride The distance between windows; 1 by default. Default: [].
    * @param dilate The distance between the kernel's taps; 1 by default. Default: [].
    * @param pad The zeros added on both sides. Default: [].
    * @param num_filter The number of output channels.
    * @param num_group The number of groups of channels that are convolved apart. Default: 1.
    * @param workspace Has no effect. Default: 1024.
    * @param no_bias Leaves out the bias. Default: false.
    * @param cudnn_tune Has no effect. One of None, "fastest", "limited_workspace", "off". Default: None.
    * @param cudnn_off Has no effect. Default: false.
    * @param layout The order of the axes of data, weight and result; channels first by default. One of None, "NCDHW", "NCHW", "NDHWC", "NHWC". Default: None. */
  def Convolution_v1(data: NDArray, weight: NDArray = null, bias: NDArray = null, kernel: Param[Seq[Long]], stride: Param[Seq[Long]] = omitted, dilate: Param[Seq[Long]] = omitted, pad: Param[Seq[Long]] = omitted, num_filter: Param[Long], num_group: Param[Long] = omitted, workspace: Param[Long] = omitted, no_bias: Param[Boolean] = omitted, cudnn_tune: Param[String] = omitted, cudnn_off: Param[Boolean] = omitted, layout: Param[String] = omitted): R = call("Convolution_v1", Seq(data, weight, bias), ("kernel", kernel), ("stride", stride), ("dilate", dilate), ("pad", pad), ("num_filter", num_filter), ("num_group", num_group), ("workspace", workspace), ("no_bias", no_bias), ("cudnn_tune", cudnn_tune), ("cudnn_off", cudnn_off), ("layout", layout))

  /** Compares patches, with a channel per displacement.
    * @param kernel_size A patch's side, which is odd. Default: 1.
    * @param max_displacement The farthest that the second patch lies from the first, along each axis. Default: 1.
    * @param stride1 The distance between patches of the first image. Default: 1.
    * @param stride2 The distance between displacements. Default: 1.
    * @param pad_size The zeros added on every side. Default: 0.
    * @param is_multiply Averages products, instead of absolute differences. Default: true. */
  def Correlation(data1: NDArray, data2: NDArray = null, kernel_size: Param[Long] = omitted, max_displacement: Param[Long] = omitted, stride1: Param[Long] = omitted, stride2: Param[Long] = omitted, pad_size: Param[Long] = omitted, is_multiply: Param[Boolean] = omitted): R = call("Correlation", Seq(data1, data2), ("kernel_size", kernel_size), ("max_displacement", max_displacement), ("stride1", stride1), ("stride2", stride2), ("pad_size", pad_size), ("is_multiply", is_multiply))

  /** Cuts a rectangle from images of shape (batch, channel, y, x).
    * @param offset The first row and column that are kept. Default: [0,0].
    * @param h_w The result's height and width. Default: [0,0].
    * @param center_crop Keeps the middle, whatever offset is. Default: false. */
  def Crop(data: Seq[NDArray], offset: Param[Seq[Long]] = omitted, h_w: Param[Seq[Long]] = omitted, center_crop: Param[Boolean] = omitted): R = call("Crop", data, ("offset", offset), ("h_w", h_w), ("center_crop", center_crop))

  /** An operator that the frontend has defined.
    * @param op_type The name under which the operator was registered. */
  def Custom(data: Seq[NDArray], op_type: Param[String]): R = call("Custom", data, ("op_type", op_type))

  /** The transpose of a convolution.
    * @param kernel The kernel's size along 1, 2 or 3 spatial axes.
    * @param stride The factor by which the output is larger; 1 by default. Default: [].
    * @param dilate The distance between the kernel's taps; 1 by default. Default: [].
    * @param pad The positions cut from both sides of the output. Default: [].
    * @param adj The positions added to the far side of the output. Default: [].
    * @param target_shape The output's spatial sizes, which then decide pad and adj. Default: [].
    * @param num_filter The number of output channels.
    * @param num_group The number of groups of channels that are convolved apart. Default: 1.
    * @param workspace Has no effect. Default: 512.
    * @param no_bias Leaves out the bias. Default: true.
    * @param cudnn_tune Has no effect. One of None, "fastest", "limited_workspace", "off". Default: None.
    * @param cudnn_off Has no effect. Default: false.
    * @param layout The order of the axes of data, weight and result; channels first by default. One of None, "NCDHW", "NCHW", "NCW", "NDHWC", "NHWC". Default: None. */
  def Deconvolution(data: NDArray, weight: NDArray = null, bias: NDArray = null, kernel: Param[Seq[Long]], stride: Param[Seq[Long]] = omitted, dilate: Param[Seq[Long]] = omitted, pad: Param[Seq[Long]] = omitted, adj: Param[Seq[Long]] = omitted, target_shape: Param[Seq[Long]] = omitted, num_filter: Param[Long], num_group: Param[Long] = omitted, workspace: Param[Long] = omitted, no_bias: Param[Boolean] = omitted, cudnn_tune: Param[String] = omitted, cudnn_off: Param[Boolean] = omitted, layout: Param[String] = omitted): R = call("Deconvolution", Seq(data, weight, bias), ("kernel", kernel), ("stride", stride), ("dilate", dilate), ("pad", pad), ("adj", adj), ("target_shape", target_shape), ("num_filter", num_filter), ("num_group", num_group), ("workspace", workspace), ("no_bias", no_bias), ("cudnn_tune", cudnn_tune), ("cudnn_off", cudnn_off), ("layout", layout))

  /** Zeroes random elements, and scales the rest to keep the mean.
    * @param p The probability of dropping an element. Default: 0.5.
    * @param mode Whether to drop elements outside training too. One of "always", "training". Default: training.
    * @param axes The axes along which elements are dropped together. Default: [].
    * @param cudnn_off Has no effect. Default: false. */
  def Dropout(data: NDArray, p: Param[Double] = omitted, mode: Param[String] = omitted, axes: Param[Seq[Long]] = omitted, cudnn_off: Param[Boolean] = omitted): R = call("Dropout", Seq(data), ("p", p), ("mode", mode), ("axes", axes), ("cudnn_off", cudnn_off))

  /** The table's row for each index.
    * @param input_dim The number of rows in the table.
    * @param output_dim The length of each.
    * @param dtype The table's dtype, unless inference finds another. One of "bfloat16", "float16", "float32", "float64", "int32", "int64", "int8", "uint8". Default: float32.
    * @param sparse_grad Makes the table's gradient row-sparse. Default: false. */
  def Embedding(data: NDArray, weight: NDArray = null, input_dim: Param[Long], output_dim: Param[Long], dtype: Param[String] = omitted, sparse_grad: Param[Boolean] = omitted): R = call("Embedding", Seq(data, weight), ("input_dim", input_dim), ("output_dim", output_dim), ("dtype", dtype), ("sparse_grad", sparse_grad))

  /** Merges all axes but the first. */
  def Flatten(data: NDArray): R = call("Flatten", Seq(data))

  /** Merges all axes but the first. */
  def flatten(data: NDArray): R = call("Flatten", Seq(data))

  /** The data times the transposed weight, plus the bias.
    * @param num_hidden The number of outputs for each example.
    * @param no_bias Leaves out the bias. Default: false.
    * @param flatten Treats all axes but the first as one; otherwise only the last is summed over. Default: true. */
  def FullyConnected(data: NDArray, weight: NDArray = null, bias: NDArray = null, num_hidden: Param[Long], no_bias: Param[Boolean] = omitted, flatten: Param[Boolean] = omitted): R = call("FullyConnected", Seq(data, weight, bias), ("num_hidden", num_hidden), ("no_bias", no_bias), ("flatten", flatten))

  /** The grid of an affine transform or of a flow.
    * @param transform_type Whether the data are 2 by 3 matrices, or a flow in pixels of shape (batch, 2, y, x). One of "affine", "warp".
    * @param target_shape The grid's height and width, for affine. Default: [0,0]. */
  def GridGenerator(data: NDArray, transform_type: Param[String], target_shape: Param[Seq[Long]] = omitted): R = call("GridGenerator", Seq(data), ("transform_type", transform_type), ("target_shape", target_shape))

  /** Normalises each group of channels of each example.
    * @param num_groups The number of groups of channels; gamma and beta have a value for each. Default: 1.
    * @param eps Added to the variance. Default: 1e-05.
    * @param output_mean_var Also returns the mean and the standard deviation. Default: false. */
  def GroupNorm(data: NDArray, gamma: NDArray = null, beta: NDArray = null, num_groups: Param[Long] = omitted, eps: Param[Double] = omitted, output_mean_var: Param[Boolean] = omitted): R = call("GroupNorm", Seq(data, gamma, beta), ("num_groups", num_groups), ("eps", eps), ("output_mean_var", output_mean_var))

  /** The data, with a penalty on each unit's mean activation added to its gradient.
    * @param sparseness_target The mean activation that is aimed for. Default: 0.1.
    * @param penalty Scales the penalty. Default: 0.001.
    * @param momentum The share of the running mean that each training step keeps. Default: 0.9. */
  def IdentityAttachKLSparseReg(data: NDArray, sparseness_target: Param[Double] = omitted, penalty: Param[Double] = omitted, momentum: Param[Double] = omitted): R = call("IdentityAttachKLSparseReg", Seq(data), ("sparseness_target", sparseness_target), ("penalty", penalty), ("momentum", momentum))

  /** Normalises each channel of each example.
    * @param eps Added to the variance. Default: 0.001. */
  def InstanceNorm(data: NDArray, gamma: NDArray = null, beta: NDArray = null, eps: Param[Double] = omitted): R = call("InstanceNorm", Seq(data, gamma, beta), ("eps", eps))

  /** Scales parts of the array to length 1.
    * @param eps Added to the sum of squares. Default: 1e-10.
    * @param mode What has length 1: the channels of a position, an example, or the space of a channel. One of "channel", "instance", "spatial". Default: instance. */
  def L2Normalization(data: NDArray, eps: Param[Double] = omitted, mode: Param[String] = omitted): R = call("L2Normalization", Seq(data), ("eps", eps), ("mode", mode))

  /** Divides each element by the energy of its neighbouring channels.
    * @param alpha Scales the mean of the squares. Default: 0.0001.
    * @param beta The divisor's exponent. Default: 0.75.
    * @param knorm Added to the scaled mean. Default: 2.
    * @param nsize The number of channels in a window; it must be odd. */
  def LRN(data: NDArray, alpha: Param[Double] = omitted, beta: Param[Double] = omitted, knorm: Param[Double] = omitted, nsize: Param[Long]): R = call("LRN", Seq(data), ("alpha", alpha), ("beta", beta), ("knorm", knorm), ("nsize", nsize))

  /** Normalises each line along an axis by its own statistics.
    * @param axis The axis to normalise along. Default: -1.
    * @param eps Added to the variance. Default: 1e-05.
    * @param output_mean_var Also returns the mean and the standard deviation. Default: false. */
  def LayerNorm(data: NDArray, gamma: NDArray = null, beta: NDArray = null, axis: Param[Long] = omitted, eps: Param[Double] = omitted, output_mean_var: Param[Boolean] = omitted): R = call("LayerNorm", Seq(data, gamma, beta), ("axis", axis), ("eps", eps), ("output_mean_var", output_mean_var))

  /** Applies a rectifier that is not flat below zero.
    * @param act_type The function. One of "elu", "gelu", "leaky", "prelu", "rrelu", "selu". Default: leaky.
    * @param slope The slope below zero, for leaky and elu. Default: 0.25.
    * @param lower_bound The least random slope, for rrelu. Default: 0.125.
    * @param upper_bound The greatest random slope, for rrelu. Default: 0.334. */
  def LeakyReLU(data: NDArray, gamma: NDArray = null, act_type: Param[String] = omitted, slope: Param[Double] = omitted, lower_bound: Param[Double] = omitted, upper_bound: Param[Double] = omitted): R = call("LeakyReLU", Seq(data, gamma), ("act_type", act_type), ("slope", slope), ("lower_bound", lower_bound), ("upper_bound", upper_bound))

  /** The data, with the gradient of the squared error.
    * @param grad_scale Scales the gradient. Default: 1. */
  def LinearRegressionOutput(data: NDArray, label: NDArray = null, grad_scale: Param[Double] = omitted): R = call("LinearRegressionOutput", Seq(data, label), ("grad_scale", grad_scale))

  /** A sigmoid, with the gradient of the cross-entropy.
    * @param grad_scale Scales the gradient. Default: 1. */
  def LogisticRegressionOutput(data: NDArray, label: NDArray = null, grad_scale: Param[Double] = omitted): R = call("LogisticRegressionOutput", Seq(data, label), ("grad_scale", grad_scale))

  /** The data, with the gradient of the absolute error.
    * @param grad_scale Scales the gradient. Default: 1. */
  def MAERegressionOutput(data: NDArray, label: NDArray = null, grad_scale: Param[Double] = omitted): R = call("MAERegressionOutput", Seq(data, label), ("grad_scale", grad_scale))

  /** The data, as a loss: its gradient is constant.
    * @param grad_scale Scales the gradient. Default: 1.
    * @param valid_thresh Elements above it count as valid. Default: 0.
    * @param normalization Divides the gradient by the number of rows along the last axis, by nothing, or by that of valid elements. One of "batch", "null", "valid". Default: null. */
  def MakeLoss(data: NDArray, grad_scale: Param[Double] = omitted, valid_thresh: Param[Double] = omitted, normalization: Param[String] = omitted): R = call("MakeLoss", Seq(data), ("grad_scale", grad_scale), ("valid_thresh", valid_thresh), ("normalization", normalization))

  /** Adds a border along each axis.
    * @param mode What the border holds: one value, the nearest element, or the array's mirror image. One of "constant", "edge", "reflect".
    * @param pad_width The border's width before and after each axis in turn.
    * @param constant_value The value of a constant border. Default: 0. */
  def Pad(data: NDArray, mode: Param[String], pad_width: Param[Seq[Long]], constant_value: Param[Double] = omitted): R = call("Pad", Seq(data), ("mode", mode), ("pad_width", pad_width), ("constant_value", constant_value))

  /** Adds a border along each axis.
    * @param mode What the border holds: one value, the nearest element, or the array's mirror image. One of "constant", "edge", "reflect".
    * @param pad_width The border's width before and after each axis in turn.
    * @param constant_value The value of a constant border. Default: 0. */
  def pad(data: NDArray, mode: Param[String], pad_width: Param[Seq[Long]], constant_value: Param[Double] = omitted): R = call("Pad", Seq(data), ("mode", mode), ("pad_width", pad_width), ("constant_value", constant_value))

  /** The maximum, mean, sum or norm of each window.
    * @param kernel The window's size along 1, 2 or 3 spatial axes. Default: [].
    * @param pool_type What is taken of each window. One of "avg", "lp", "max", "sum". Default: max.
    * @param global_pool Uses one window that covers all of the space. Default: false.
    * @param cudnn_off Has no effect. Default: false.
    * @param pooling_convention valid drops a window that overhangs the far edge, full keeps it, and same starts one at every stride. One of "full", "same", "valid". Default: valid.
    * @param stride The distance between windows; 1 by default. Default: [].
    * @param pad The padding on both sides. Default: [].
    * @param p_value The exponent, for lp. Default: None.
    * @param count_include_pad Whether an average counts the padding; it does by default. Default: None.
    * @param layout The order of the axes; channels first by default. One of None, "NCDHW", "NCHW", "NCW", "NDHWC", "NHWC", "NWC". Default: None. */
  def Pooling(data: NDArray, kernel: Param[Seq[Long]] = omitted, pool_type: Param[String] = omitted, global_pool: Param[Boolean] = omitted, cudnn_off: Param[Boolean] = omitted, pooling_convention: Param[String] = omitted, stride: Param[Seq[Long]] = omitted, pad: Param[Seq[Long]] = omitted, p_value: Param[Long] = omitted, count_include_pad: Param[Boolean] = omitted, layout: Param[String] = omitted): R = call("Pooling", Seq(data), ("kernel", kernel), ("pool_type", pool_type), ("global_pool", global_pool), ("cudnn_off", cudnn_off), ("pooling_convention", pooling_convention), ("stride", stride), ("pad", pad), ("p_value", p_value), ("count_include_pad", count_include_pad), ("layout", layout))

  /** The maximum, mean or sum of each window.
    * @param kernel The window's size along each spatial axis. Default: [].
    * @param pool_type What is taken of each window. An average always divides by the whole window. One of "avg", "max", "sum". Default: max.
    * @param global_pool Uses one window that covers all of the space. Default: false.
    * @param pooling_convention valid drops a window that overhangs the far edge, and full keeps it. One of "full", "valid". Default: valid.
    * @param stride The distance between windows; 1 by default. Default: [].
    * @param pad The zeros added on both sides, which count towards a maximum too. Default: []. */
  def Pooling_v1(data: NDArray, kernel: Param[Seq[Long]] = omitted, pool_type: Param[String] = omitted, global_pool: Param[Boolean] = omitted, pooling_convention: Param[String] = omitted, stride: Param[Seq[Long]] = omitted, pad: Param[Seq[Long]] = omitted): R = call("Pooling_v1", Seq(data), ("kernel", kernel), ("pool_type", pool_type), ("global_pool", global_pool), ("pooling_convention", pooling_convention), ("stride", stride), ("pad", pad))

  /** Recurrent layers over data of shape (time, batch, size).
    * @param state_size The size of each layer's state.
    * @param num_layers The number of stacked layers.
    * @param bidirectional Also runs each layer backwards in time, and joins the two results. Default: false.
    * @param mode The kind of cell. One of "gru", "lstm", "rnn_relu", "rnn_tanh".
    * @param p The probability of dropout between layers. Default: 0.
    * @param state_outputs Also returns the final states. Default: false.
    * @param projection_size The size to which an LSTM projects its output. Default: None.
    * @param lstm_state_clip_min The lower bound of an LSTM's cell state. Default: None.
    * @param lstm_state_clip_max The upper bound of an LSTM's cell state. Default: None.
    * @param lstm_state_clip_nan Replaces NaN in a clipped cell state with the lower bound. Default: false.
    * @param use_sequence_length Takes each sequence's length from a last input; steps past it give 0 and keep the state. Default: false. */
  def RNN(data: NDArray, parameters: NDArray = null, state: NDArray = null, state_cell: NDArray = null, sequence_length: NDArray = null, state_size: Param[Long], num_layers: Param[Long], bidirectional: Param[Boolean] = omitted, mode: Param[String], p: Param[Double] = omitted, state_outputs: Param[Boolean] = omitted, projection_size: Param[Long] = omitted, lstm_state_clip_min: Param[Double] = omitted, lstm_state_clip_max: Param[Double] = omitted, lstm_state_clip_nan: Param[Boolean] = omitted, use_sequence_length: Param[Boolean] = omitted): R = call("RNN", Seq(data, parameters, state, state_cell, sequence_length), ("state_size", state_size), ("num_layers", num_layers), ("bidirectional", bidirectional), ("mode", mode), ("p", p), ("state_outputs", state_outputs), ("projection_size", projection_size), ("lstm_state_clip_min", lstm_state_clip_min), ("lstm_state_clip_max", lstm_state_clip_max), ("lstm_state_clip_nan", lstm_state_clip_nan), ("use_sequence_length", use_sequence_length))

  /** Cuts each region into bins of whole pixels, and takes their maxima.
    * @param pooled_size The result's height and width.
    * @param spatial_scale What the regions' coordinates are multiplied by, to give pixels of the data. */
  def ROIPooling(data: NDArray, rois: NDArray = null, pooled_size: Param[Seq[Long]], spatial_scale: Param[Double]): R = call("ROIPooling", Seq(data, rois), ("pooled_size", pooled_size), ("spatial_scale", spatial_scale))

  /** Gives the array a new shape.
    * @param shape The new sizes. 0 copies a size, -1 is inferred, -2 copies all the rest, -3 merges two sizes, and -4 splits one into the next two values. Default: [].
    * @param reverse Reads the special values from the right. Default: false.
    * @param target_shape Deprecated: the new sizes, where 0 is inferred. Default: [].
    * @param keep_highest Deprecated: keeps the first size, whatever `target_shape` says. Default: false. */
  def Reshape(data: NDArray, shape: Param[Seq[Long]] = omitted, reverse: Param[Boolean] = omitted, target_shape: Param[Seq[Long]] = omitted, keep_highest: Param[Boolean] = omitted): R = call("Reshape", Seq(data), ("shape", shape), ("reverse", reverse), ("target_shape", target_shape), ("keep_highest", keep_highest))

  /** Gives the array a new shape.
    * @param shape The new sizes. 0 copies a size, -1 is inferred, -2 copies all the rest, -3 merges two sizes, and -4 splits one into the next two values. Default: [].
    * @param reverse Reads the special values from the right. Default: false.
    * @param target_shape Deprecated: the new sizes, where 0 is inferred. Default: [].
    * @param keep_highest Deprecated: keeps the first size, whatever `target_shape` says. Default: false. */
  def reshape(data: NDArray, shape: Param[Seq[Long]] = omitted, reverse: Param[Boolean] = omitted, target_shape: Param[Seq[Long]] = omitted, keep_highest: Param[Boolean] = omitted): R = call("Reshape", Seq(data), ("shape", shape), ("reverse", reverse), ("target_shape", target_shape), ("keep_highest", keep_highest))

  /** The data, with the gradient of a one-against-all hinge loss.
    * @param margin The score past which an example gives no gradient. Default: 1.
    * @param regularization_coefficient Scales the gradient. Default: 1.
    * @param use_linear Uses the hinge loss, instead of its square. Default: false. */
  def SVMOutput(data: NDArray, label: NDArray = null, margin: Param[Double] = omitted, regularization_coefficient: Param[Double] = omitted, use_linear: Param[Boolean] = omitted): R = call("SVMOutput", Seq(data, label), ("margin", margin), ("regularization_coefficient", regularization_coefficient), ("use_linear", use_linear))

  /** The last step of each sequence.
    * @param use_sequence_length Takes each sequence's length from a second input; otherwise all are full. Default: false.
    * @param axis The axis of time, 0 or 1. The other of the two is the batch. Default: 0. */
  def SequenceLast(data: NDArray, sequence_length: NDArray = null, use_sequence_length: Param[Boolean] = omitted, axis: Param[Long] = omitted): R = call("SequenceLast", Seq(data, sequence_length), ("use_sequence_length", use_sequence_length), ("axis", axis))

  /** Overwrites the steps past each sequence's end.
    * @param use_sequence_length Takes each sequence's length from a second input; otherwise all are full. Default: false.
    * @param value The value past each sequence's end. Default: 0.
    * @param axis The axis of time, 0 or 1. The other of the two is the batch. Default: 0. */
  def SequenceMask(data: NDArray, sequence_length: NDArray = null, use_sequence_length: Param[Boolean] = omitted, value: Param[Double] = omitted, axis: Param[Long] = omitted): R = call("SequenceMask", Seq(data, sequence_length), ("use_sequence_length", use_sequence_length), ("value", value), ("axis", axis))

  /** Reverses each sequence, leaving the steps past its end.
    * @param use_sequence_length Takes each sequence's length from a second input; otherwise all are full. Default: false.
    * @param axis The axis of time, 0 or 1. The other of the two is the batch. Default: 0. */
  def SequenceReverse(data: NDArray, sequence_length: NDArray = null, use_sequence_length: Param[Boolean] = omitted, axis: Param[Long] = omitted): R = call("SequenceReverse", Seq(data, sequence_length), ("use_sequence_length", use_sequence_length), ("axis", axis))

  /** Splits the array into equal parts along an axis.
    * @param num_outputs The number of equal parts.
    * @param axis The axis to split. Default: 1.
    * @param squeeze_axis Removes that axis, which each part must have with size 1. Default: false. */
  def SliceChannel(data: NDArray, num_outputs: Param[Long], axis: Param[Long] = omitted, squeeze_axis: Param[Boolean] = omitted): R = call("SliceChannel", Seq(data), ("num_outputs", num_outputs), ("axis", axis), ("squeeze_axis", squeeze_axis))

  /** Splits the array into equal parts along an axis.
    * @param num_outputs The number of equal parts.
    * @param axis The axis to split. Default: 1.
    * @param squeeze_axis Removes that axis, which each part must have with size 1. Default: false. */
  def split(data: NDArray, num_outputs: Param[Long], axis: Param[Long] = omitted, squeeze_axis: Param[Boolean] = omitted): R = call("SliceChannel", Seq(data), ("num_outputs", num_outputs), ("axis", axis), ("squeeze_axis", squeeze_axis))

  /** Softmax over the channels or over the last axis.
    * @param mode The axis that sums to 1: axis 1 for channel, and the last for instance. One of "channel", "instance". Default: instance. */
  def SoftmaxActivation(data: NDArray, mode: Param[String] = omitted): R = call("SoftmaxActivation", Seq(data), ("mode", mode))

  /** Softmax, with the gradient of the cross-entropy.
    * @param grad_scale Scales the gradient. Default: 1.
    * @param ignore_label The label that use_ignore leaves out, and that is not counted as valid. Default: -1.
    * @param multi_output Classifies each position, with the classes on axis 1. Default: false.
    * @param use_ignore Gives no gradient for examples with ignore_label. Default: false.
    * @param preserve_shape Has the classes on the last axis, instead of on all axes but the first. Default: false.
    * @param normalization Divides the gradient by the number of examples, by nothing, or by that of valid labels. One of "batch", "null", "valid". Default: null.
    * @param out_grad Multiplies the gradient by the head gradient, which is otherwise ignored. Default: false.
    * @param smooth_alpha The probability that label smoothing moves to the other classes. Default: 0. */
  def Softmax(data: NDArray, label: NDArray = null, grad_scale: Param[Double] = omitted, ignore_label: Param[Double] = omitted, multi_output: Param[Boolean] = omitted, use_ignore: Param[Boolean] = omitted, preserve_shape: Param[Boolean] = omitted, normalization: Param[String] = omitted, out_grad: Param[Boolean] = omitted, smooth_alpha: Param[Double] = omitted): R = call("SoftmaxOutput", Seq(data, label), ("grad_scale", grad_scale), ("ignore_label", ignore_label), ("multi_output", multi_output), ("use_ignore", use_ignore), ("preserve_shape", preserve_shape), ("normalization", normalization), ("out_grad", out_grad), ("smooth_alpha", smooth_alpha))

  /** Softmax, with the gradient of the cross-entropy.
    * @param grad_scale Scales the gradient. Default: 1.
    * @param ignore_label The label that use_ignore leaves out, and that is not counted as valid. Default: -1.
    * @param multi_output Classifies each position, with the classes on axis 1. Default: false.
    * @param use_ignore Gives no gradient for examples with ignore_label. Default: false.
    * @param preserve_shape Has the classes on the last axis, instead of on all axes but the first. Default: false.
    * @param normalization Divides the gradient by the number of examples, by nothing, or by that of valid labels. One of "batch", "null", "valid". Default: null.
    * @param out_grad Multiplies the gradient by the head gradient, which is otherwise ignored. Default: false.
    * @param smooth_alpha The probability that label smoothing moves to the other classes. Default: 0. */
  def SoftmaxOutput(data: NDArray, label: NDArray = null, grad_scale: Param[Double] = omitted, ignore_label: Param[Double] = omitted, multi_output: Param[Boolean] = omitted, use_ignore: Param[Boolean] = omitted, preserve_shape: Param[Boolean] = omitted, normalization: Param[String] = omitted, out_grad: Param[Boolean] = omitted, smooth_alpha: Param[Double] = omitted): R = call("SoftmaxOutput", Seq(data, label), ("grad_scale", grad_scale), ("ignore_label", ignore_label), ("multi_output", multi_output), ("use_ignore", use_ignore), ("preserve_shape", preserve_shape), ("normalization", normalization), ("out_grad", out_grad), ("smooth_alpha", smooth_alpha))

  /** Applies affine transforms to images.
    * @param target_shape The result's height and width. Default: [0,0].
    * @param transform_type The kind of transform. One of "affine".
    * @param sampler_type The kind of interpolation. One of "bilinear".
    * @param cudnn_off Has no effect. Default: None. */
  def SpatialTransformer(data: NDArray, loc: NDArray = null, target_shape: Param[Seq[Long]] = omitted, transform_type: Param[String], sampler_type: Param[String], cudnn_off: Param[Boolean] = omitted): R = call("SpatialTransformer", Seq(data, loc), ("target_shape", target_shape), ("transform_type", transform_type), ("sampler_type", sampler_type), ("cudnn_off", cudnn_off))

  /** Exchanges two axes.
    * @param dim1 One axis. Default: 0.
    * @param dim2 The other. Default: 0. */
  def SwapAxis(data: NDArray, dim1: Param[Long] = omitted, dim2: Param[Long] = omitted): R = call("SwapAxis", Seq(data), ("dim1", dim1), ("dim2", dim2))

  /** Exchanges two axes.
    * @param dim1 One axis. Default: 0.
    * @param dim2 The other. Default: 0. */
  def swapaxes(data: NDArray, dim1: Param[Long] = omitted, dim2: Param[Long] = omitted): R = call("SwapAxis", Seq(data), ("dim1", dim1), ("dim2", dim2))

  /** Enlarges images by a whole factor.
    * @param scale The factor by which the first input grows.
    * @param num_filter Has no effect. Default: 0.
    * @param sample_type bilinear is a transposed convolution of each channel with a second input. One of "bilinear", "nearest".
    * @param multi_input_mode How several inputs are joined once they have one size, for nearest. One of "concat", "sum". Default: concat.
    * @param workspace Has no effect. Default: 512. */
  def UpSampling(data: Seq[NDArray], scale: Param[Long], num_filter: Param[Long] = omitted, sample_type: Param[String], multi_input_mode: Param[String] = omitted, workspace: Param[Long] = omitted): R = call("UpSampling", data, ("scale", scale), ("num_filter", num_filter), ("sample_type", sample_type), ("multi_input_mode", multi_input_mode), ("workspace", workspace))

  /** Evenly spaced values in a half-open interval.
    * @param start The first value; without `stop`, the end of a range from 0.
    * @param stop The end, which is left out. Default: None.
    * @param step The distance between values. Default: 1.
    * @param repeat How often each value appears. Default: 1.
    * @param infer_range Without `stop`, takes the length from the result's consumers. Default: false.
    * @param ctx The device, such as cpu(0), in an imperative call.
    * @param dtype The result's dtype. One of "bfloat16", "float16", "float32", "float64", "int32", "int64", "int8", "uint8". Default: float32. */
  def arange(start: Param[Double], stop: Param[Double] = omitted, step: Param[Double] = omitted, repeat: Param[Long] = omitted, infer_range: Param[Boolean] = omitted, ctx: Param[Context] = omitted, dtype: Param[String] = omitted): R = call("_arange", Seq(), ("start", start), ("stop", stop), ("step", step), ("repeat", repeat), ("infer_range", infer_range), ("ctx", ctx), ("dtype", dtype))

  /** Averages windows that give a result of a chosen size.
    * @param output_size The result's height and width, or one value for both; 1 by default. Default: []. */
  def contrib_AdaptiveAvgPooling2D(data: NDArray, output_size: Param[Seq[Long]] = omitted): R = call("_contrib_AdaptiveAvgPooling2D", Seq(data), ("output_size", output_size))

  /** BatchNorm, then ReLU.
    * @param eps Added to the variance. Default: 0.001.
    * @param momentum The share of the running statistics that each training step keeps. Default: 0.9.
    * @param fix_gamma Uses a scale of 1, whatever gamma is. Default: true.
    * @param use_global_stats Uses the running statistics in training too. Default: false.
    * @param output_mean_var Also returns the mean and the inverse standard deviation. Default: false.
    * @param axis The axis of the channels. Default: 1.
    * @param cudnn_off Has no effect. Default: false.
    * @param min_calib_range Has no effect on float data. Default: None.
    * @param max_calib_range Has no effect on float data. Default: None. */
  def contrib_BatchNormWithReLU(data: NDArray, gamma: NDArray = null, beta: NDArray = null, moving_mean: NDArray = null, moving_var: NDArray = null, eps: Param[Double] = omitted, momentum: Param[Double] = omitted, fix_gamma: Param[Boolean] = omitted, use_global_stats: Param[Boolean] = omitted, output_mean_var: Param[Boolean] = omitted, axis: Param[Long] = omitted, cudnn_off: Param[Boolean] = omitted, min_calib_range: Param[Double] = omitted, max_calib_range: Param[Double] = omitted): R = call("_contrib_BatchNormWithReLU", Seq(data, gamma, beta, moving_mean, moving_var), ("eps", eps), ("momentum", momentum), ("fix_gamma", fix_gamma), ("use_global_stats", use_global_stats), ("output_mean_var", output_mean_var), ("axis", axis), ("cudnn_off", cudnn_off), ("min_calib_range", min_calib_range), ("max_calib_range", max_calib_range))

  /** Resizes images by linear interpolation.
    * @param height The result's height, for mode size. Default: 1.
    * @param width The result's width, for mode size. Default: 1.
    * @param scale_height Gives the height as a multiple of the data's instead. Default: None.
    * @param scale_width Gives the width as a multiple of the data's instead. Default: None.
    * @param mode What decides the size: a second input, a scale that keeps odd sizes odd, the parameters above, or the nearest even or odd size. One of "like", "odd_scale", "size", "to_even_down", "to_even_up", "to_odd_down", "to_odd_up". Default: size.
    * @param align_corners Aligns the centres of the corner pixels, instead of the image's edges. Default: true. */
  def contrib_BilinearResize2D(data: NDArray, like: NDArray = null, height: Param[Long] = omitted, width: Param[Long] = omitted, scale_height: Param[Double] = omitted, scale_width: Param[Double] = omitted, mode: Param[String] = omitted, align_corners: Param[Boolean] = omitted): R = call("_contrib_BilinearResize2D", Seq(data, like), ("height", height), ("width", width), ("scale_height", scale_height), ("scale_width", scale_width), ("mode", mode), ("align_corners", align_corners))

  /** A convolution that reads each tap at an offset.
    * @param kernel The kernel's height and width.
    * @param stride The distance between windows; 1 by default. Default: [].
    * @param dilate The distance between the kernel's taps; 1 by default. Default: [].
    * @param pad The zeros added on both sides. Default: [].
    * @param num_filter The number of output channels.
    * @param num_group The number of groups of channels that are convolved apart. Default: 1.
    * @param num_deformable_group The number of groups of channels that have offsets of their own. Default: 1.
    * @param workspace Has no effect. Default: 1024.
    * @param no_bias Leaves out the bias. Default: false.
    * @param layout The order of the axes, which can only be NCHW. One of None, "NCDHW", "NCHW", "NCW". Default: None. */
  def contrib_DeformableConvolution(data: NDArray, offset: NDArray = null, weight: NDArray = null, bias: NDArray = null, kernel: Param[Seq[Long]], stride: Param[Seq[Long]] = omitted, dilate: Param[Seq[Long]] = omitted, pad: Param[Seq[Long]] = omitted, num_filter: Param[Long], num_group: Param[Long] = omitted, num_deformable_group: Param[Long] = omitted, workspace: Param[Long] = omitted, no_bias: Param[Boolean] = omitted, layout: Param[String] = omitted): R = call("_contrib_DeformableConvolution", Seq(data, offset, weight, bias), ("kernel", kernel), ("stride", stride), ("dilate", dilate), ("pad", pad), ("num_filter", num_filter), ("num_group", num_group), ("num_deformable_group", num_deformable_group), ("workspace", workspace), ("no_bias", no_bias), ("layout", layout))

  /** Averages points in bins of regions, by position, with each bin moved by an offset.
    * @param spatial_scale What the regions' coordinates are multiplied by, to give pixels of the data.
    * @param output_dim The result's channels.
    * @param group_size The side of the grid whose cells have channels of their own.
    * @param pooled_size The result's height and width.
    * @param part_size The side of the grid whose cells have offsets of their own; 0 means pooled_size. Default: 0.
    * @param sample_per_part The points that each bin averages, along each axis. Default: 1.
    * @param trans_std What the offsets are multiplied by, to give fractions of their region. Default: 0.
    * @param no_trans Leaves out the offsets. Default: false. */
  def contrib_DeformablePSROIPooling(data: NDArray, rois: NDArray = null, trans: NDArray = null, spatial_scale: Param[Double], output_dim: Param[Long], group_size: Param[Long], pooled_size: Param[Long], part_size: Param[Long] = omitted, sample_per_part: Param[Long] = omitted, trans_std: Param[Double] = omitted, no_trans: Param[Boolean] = omitted): R = call("_contrib_DeformablePSROIPooling", Seq(data, rois, trans), ("spatial_scale", spatial_scale), ("output_dim", output_dim), ("group_size", group_size), ("pooled_size", pooled_size), ("part_size", part_size), ("sample_per_part", sample_per_part), ("trans_std", trans_std), ("no_trans", no_trans))

  /** A convolution that reads each tap at an offset, and scales it by a mask.
    * @param kernel The kernel's height and width.
    * @param stride The distance between windows; 1 by default. Default: [].
    * @param dilate The distance between the kernel's taps; 1 by default. Default: [].
    * @param pad The zeros added on both sides. Default: [].
    * @param num_filter The number of output channels.
    * @param num_group The number of groups of channels that are convolved apart. Default: 1.
    * @param num_deformable_group The number of groups of channels that have offsets and masks of their own. Default: 1.
    * @param workspace Has no effect. Default: 1024.
    * @param no_bias Leaves out the bias. Default: false.
    * @param im2col_step Has no effect. Default: 64.
    * @param layout The order of the axes, which can only be NCHW. One of None, "NCDHW", "NCHW", "NCW". Default: None. */
  def contrib_ModulatedDeformableConvolution(data: NDArray, offset: NDArray = null, mask: NDArray = null, weight: NDArray = null, bias: NDArray = null, kernel: Param[Seq[Long]], stride: Param[Seq[Long]] = omitted, dilate: Param[Seq[Long]] = omitted, pad: Param[Seq[Long]] = omitted, num_filter: Param[Long], num_group: Param[Long] = omitted, num_deformable_group: Param[Long] = omitted, workspace: Param[Long] = omitted, no_bias: Param[Boolean] = omitted, im2col_step: Param[Long] = omitted, layout: Param[String] = omitted): R = call("_contrib_ModulatedDeformableConvolution", Seq(data, offset, mask, weight, bias), ("kernel", kernel), ("stride", stride), ("dilate", dilate), ("pad", pad), ("num_filter", num_filter), ("num_group", num_group), ("num_deformable_group", num_deformable_group), ("workspace", workspace), ("no_bias", no_bias), ("im2col_step", im2col_step), ("layout", layout))

  /** Detections (class, score, corners), in which a class of -1 marks those to ignore.
    * @param clip Cuts boxes to the image. Default: true.
    * @param threshold The least score of a detection. Default: 0.01.
    * @param background_id Has no effect: the background is class 0. Default: 0.
    * @param nms_threshold If in (0, 1], a box that overlaps a better one by this much is suppressed. Default: 0.5.
    * @param force_suppress Boxes of different classes suppress each other too. Default: false.
    * @param variances What the four deltas are multiplied by. Default: [0.1,0.1,0.2,0.2].
    * @param nms_topk If positive, all but so many of the best boxes are suppressed. Default: -1. */
  def contrib_MultiBoxDetection(cls_prob: NDArray, loc_pred: NDArray = null, anchor: NDArray = null, clip: Param[Boolean] = omitted, threshold: Param[Double] = omitted, background_id: Param[Long] = omitted, nms_threshold: Param[Double] = omitted, force_suppress: Param[Boolean] = omitted, variances: Param[Seq[Double]] = omitted, nms_topk: Param[Long] = omitted): R = call("_contrib_MultiBoxDetection", Seq(cls_prob, loc_pred, anchor), ("clip", clip), ("threshold", threshold), ("background_id", background_id), ("nms_threshold", nms_threshold), ("force_suppress", force_suppress), ("variances", variances), ("nms_topk", nms_topk))

  /** Anchors around each pixel of a feature map.
    * @param sizes The anchors' sides; each is used with the first ratio. Default: [1].
    * @param ratios The ratios of width to height; each is used with the first size. Default: [1].
    * @param clip Cuts anchors to the image. Default: false.
    * @param steps The distances between centres along y and x; unless positive, they span the image. Default: [-1,-1].
    * @param offsets Where the centre lies within a step, along y and x. Default: [0.5,0.5]. */
  def contrib_MultiBoxPrior(data: NDArray, sizes: Param[Seq[Double]] = omitted, ratios: Param[Seq[Double]] = omitted, clip: Param[Boolean] = omitted, steps: Param[Seq[Double]] = omitted, offsets: Param[Seq[Double]] = omitted): R = call("_contrib_MultiBoxPrior", Seq(data), ("sizes", sizes), ("ratios", ratios), ("clip", clip), ("steps", steps), ("offsets", offsets))

  /** Matches anchors with labels (class, corners), of which a class of -1 ends the list.
    * @param overlap_threshold If positive, an anchor that overlaps a label by more than this is matched with it too. Default: 0.5.
    * @param ignore_label The class of the anchors that take no part in training. Default: -1.
    * @param negative_mining_ratio If positive, only the hardest background anchors take part: so many for each match. Default: -1.
    * @param negative_mining_thresh Those must overlap every label by less than this. Default: 0.5.
    * @param minimum_negative_samples The least number of those. Default: 0.
    * @param variances What the four deltas are divided by. Default: [0.1,0.1,0.2,0.2]. */
  def contrib_MultiBoxTarget(anchor: NDArray, label: NDArray = null, cls_pred: NDArray = null, overlap_threshold: Param[Double] = omitted, ignore_label: Param[Double] = omitted, negative_mining_ratio: Param[Double] = omitted, negative_mining_thresh: Param[Double] = omitted, minimum_negative_samples: Param[Long] = omitted, variances: Param[Seq[Double]] = omitted): R = call("_contrib_MultiBoxTarget", Seq(anchor, label, cls_pred), ("overlap_threshold", overlap_threshold), ("ignore_label", ignore_label), ("negative_mining_ratio", negative_mining_ratio), ("negative_mining_thresh", negative_mining_thresh), ("minimum_negative_samples", minimum_negative_samples), ("variances", variances))

  /** The best regions of each image.
    * @param rpn_pre_nms_top_n Only so many of the best boxes take part in suppression; all unless positive. Default: 6000.
    * @param rpn_post_nms_top_n The regions for each image. If fewer are left, they repeat. Default: 300.
    * @param threshold A box goes if its intersection over union with a better one is above this. Default: 0.7.
    * @param rpn_min_size A box with a shorter side, before the image was scaled, gets a score of -1. Default: 16.
    * @param scales The anchors' sides, in multiples of feature_stride. Default: [4,8,16,32].
    * @param ratios The anchors' ratios of height to width. Default: [0.5,1,2].
    * @param feature_stride The image's pixels for each one of the feature map. Default: 16.
    * @param output_score Also returns the scores. Default: false.
    * @param iou_loss The deltas are added to the corners as they are. Default: false. */
  def contrib_MultiProposal(cls_prob: NDArray, bbox_pred: NDArray = null, im_info: NDArray = null, rpn_pre_nms_top_n: Param[Long] = omitted, rpn_post_nms_top_n: Param[Long] = omitted, threshold: Param[Double] = omitted, rpn_min_size: Param[Long] = omitted, scales: Param[Seq[Double]] = omitted, ratios: Param[Seq[Double]] = omitted, feature_stride: Param[Long] = omitted, output_score: Param[Boolean] = omitted, iou_loss: Param[Boolean] = omitted): R = call("_contrib_MultiProposal", Seq(cls_prob, bbox_pred, im_info), ("rpn_pre_nms_top_n", rpn_pre_nms_top_n), ("rpn_post_nms_top_n", rpn_post_nms_top_n), ("threshold", threshold), ("rpn_min_size", rpn_min_size), ("scales", scales), ("ratios", ratios), ("feature_stride", feature_stride), ("output_score", output_score), ("iou_loss", iou_loss))

  /** Averages bins of regions, by position.
    * @param spatial_scale What the regions' coordinates are multiplied by, to give pixels of the data.
    * @param output_dim The result's channels.
    * @param pooled_size The result's height and width.
    * @param group_size The side of the grid whose cells have channels of their own; 0 means pooled_size. Default: 0. */
  def contrib_PSROIPooling(data: NDArray, rois: NDArray = null, spatial_scale: Param[Double], output_dim: Param[Long], pooled_size: Param[Long], group_size: Param[Long] = omitted): R = call("_contrib_PSROIPooling", Seq(data, rois), ("spatial_scale", spatial_scale), ("output_dim", output_dim), ("pooled_size", pooled_size), ("group_size", group_size))

  /** The best regions of one image.
    * @param rpn_pre_nms_top_n Only so many of the best boxes take part in suppression; all unless positive. Default: 6000.
    * @param rpn_post_nms_top_n The regions for each image. If fewer are left, they repeat. Default: 300.
    * @param threshold A box goes if its intersection over union with a better one is above this. Default: 0.7.
    * @param rpn_min_size A box with a shorter side, before the image was scaled, gets a score of -1. Default: 16.
    * @param scales The anchors' sides, in multiples of feature_stride. Default: [4,8,16,32].
    * @param ratios The anchors' ratios of height to width. Default: [0.5,1,2].
    * @param feature_stride The image's pixels for each one of the feature map. Default: 16.
    * @param output_score Also returns the scores. Default: false.
    * @param iou_loss The deltas are added to the corners as they are. Default: false. */
  def contrib_Proposal(cls_prob: NDArray, bbox_pred: NDArray = null, im_info: NDArray = null, rpn_pre_nms_top_n: Param[Long] = omitted, rpn_post_nms_top_n: Param[Long] = omitted, threshold: Param[Double] = omitted, rpn_min_size: Param[Long] = omitted, scales: Param[Seq[Double]] = omitted, ratios: Param[Seq[Double]] = omitted, feature_stride: Param[Long] = omitted, output_score: Param[Boolean] = omitted, iou_loss: Param[Boolean] = omitted): R = call("_contrib_Proposal", Seq(cls_prob, bbox_pred, im_info), ("rpn_pre_nms_top_n", rpn_pre_nms_top_n), ("rpn_post_nms_top_n", rpn_post_nms_top_n), ("threshold", threshold), ("rpn_min_size", rpn_min_size), ("scales", scales), ("ratios", ratios), ("feature_stride", feature_stride), ("output_score", output_score), ("iou_loss", iou_loss))

  /** Averages points in the bins of regions (image, left, top, right, bottom).
    * @param pooled_size The result's height and width.
    * @param spatial_scale What the regions' coordinates are multiplied by, to give pixels of the data.
    * @param sample_ratio The points that each bin averages, along each axis; one for each pixel unless positive. Default: -1.
    * @param position_sensitive Each bin reads channels of its own. Default: false.
    * @param aligned Puts pixels' centres at half coordinates, and lets regions be smaller than a pixel. Default: false. */
  def contrib_ROIAlign(data: NDArray, rois: NDArray = null, pooled_size: Param[Seq[Long]], spatial_scale: Param[Double], sample_ratio: Param[Long] = omitted, position_sensitive: Param[Boolean] = omitted, aligned: Param[Boolean] = omitted): R = call("_contrib_ROIAlign", Seq(data, rois), ("pooled_size", pooled_size), ("spatial_scale", spatial_scale), ("sample_ratio", sample_ratio), ("position_sensitive", position_sensitive), ("aligned", aligned))

  /** Averages points in the bins of rotated regions (image, x, y, width, height, degrees).
    * @param pooled_size The result's height and width.
    * @param spatial_scale What the regions' coordinates are multiplied by, to give pixels of the data.
    * @param sampling_ratio The points that each bin averages, along each axis; one for each pixel unless positive. Default: -1. */
  def contrib_RROIAlign(data: NDArray, rois: NDArray = null, pooled_size: Param[Seq[Long]], spatial_scale: Param[Double], sampling_ratio: Param[Long] = omitted): R = call("_contrib_RROIAlign", Seq(data, rois), ("pooled_size", pooled_size), ("spatial_scale", spatial_scale), ("sampling_ratio", sampling_ratio))

  /** Embedding, with a row-sparse gradient.
    * @param input_dim The number of rows in the table.
    * @param output_dim The length of each.
    * @param dtype The table's dtype, unless inference finds another. One of "bfloat16", "float16", "float32", "float64", "int32", "int64", "int8", "uint8". Default: float32.
    * @param sparse_grad Makes the table's gradient row-sparse. Default: false. */
  def contrib_SparseEmbedding(data: NDArray, weight: NDArray = null, input_dim: Param[Long], output_dim: Param[Long], dtype: Param[String] = omitted, sparse_grad: Param[Boolean] = omitted): R = call("_contrib_SparseEmbedding", Seq(data, weight), ("input_dim", input_dim), ("output_dim", output_dim), ("dtype", dtype), ("sparse_grad", sparse_grad))

  /** BatchNorm over a batch that devices share.
    * @param eps Added to the variance. Default: 0.001.
    * @param momentum The share of the running statistics that each training step keeps. Default: 0.9.
    * @param fix_gamma Uses a scale of 1, whatever gamma is. Default: true.
    * @param use_global_stats Uses the running statistics in training too. Default: false.
    * @param output_mean_var Also returns the mean and the variance. Default: false.
    * @param ndev The number of devices that share the batch. Default: 1.
    * @param key Names the layer across devices. */
  def contrib_SyncBatchNorm(data: NDArray, gamma: NDArray = null, beta: NDArray = null, moving_mean: NDArray = null, moving_var: NDArray = null, eps: Param[Double] = omitted, momentum: Param[Double] = omitted, fix_gamma: Param[Boolean] = omitted, use_global_stats: Param[Boolean] = omitted, output_mean_var: Param[Boolean] = omitted, ndev: Param[Long] = omitted, key: Param[String]): R = call("_contrib_SyncBatchNorm", Seq(data, gamma, beta, moving_mean, moving_var), ("eps", eps), ("momentum", momentum), ("fix_gamma", fix_gamma), ("use_global_stats", use_global_stats), ("output_mean_var", output_mean_var), ("ndev", ndev), ("key", key))

  /** 1 if abs(a - b) <= atol + rtol * abs(b) everywhere, else 0.
    * @param rtol The tolerance relative to b. Default: 1e-05.
    * @param atol The absolute tolerance. Default: 1e-08.
    * @param equal_nan Whether NaN is close to NaN. Default: true. */
  def contrib_allclose(a: NDArray, b: NDArray = null, rtol: Param[Double] = omitted, atol: Param[Double] = omitted, equal_nan: Param[Boolean] = omitted): R = call("_contrib_allclose", Seq(a, b), ("rtol", rtol), ("atol", atol), ("equal_nan", equal_nan))

  /** Evenly spaced values in the data's shape.
    * @param start The first value. Default: 0.
    * @param step The distance between values. Default: 1.
    * @param repeat How often each value appears. Default: 1.
    * @param ctx Has no effect.
    * @param axis Gives a vector as long as this axis, instead of the data's whole shape. Default: None. */
  def contrib_arange_like(data: NDArray, start: Param[Double] = omitted, step: Param[Double] = omitted, repeat: Param[Long] = omitted, ctx: Param[Context] = omitted, axis: Param[Long] = omitted): R = call("_contrib_arange_like", Seq(data), ("start", start), ("step", step), ("repeat", repeat), ("ctx", ctx), ("axis", axis))

  /** Pairs rows with columns greedily, giving each one's partner or -1.
    * @param is_ascend Lower scores are better. Default: false.
    * @param threshold A pair's score must be better than this.
    * @param topk If positive, matching stops after one pair more than this. Default: -1. */
  def contrib_bipartite_matching(data: NDArray, is_ascend: Param[Boolean] = omitted, threshold: Param[Double], topk: Param[Long] = omitted): R = call("_contrib_bipartite_matching", Seq(data), ("is_ascend", is_ascend), ("threshold", threshold), ("topk", topk))

  /** The slices whose index is nonzero.
    * @param axis The axis to select along. Default: 0. */
  def contrib_boolean_mask(data: NDArray, index: NDArray = null, axis: Param[Long] = omitted): R = call("_contrib_boolean_mask", Seq(data, index), ("axis", axis))

  /** The corners of anchors that deltas have moved.
    * @param std0 What the shift along x is multiplied by. Default: 1.
    * @param std1 What the shift along y is multiplied by. Default: 1.
    * @param std2 What the logarithm of the width's growth is multiplied by. Default: 1.
    * @param std3 What the logarithm of the height's growth is multiplied by. Default: 1.
    * @param clip If positive, the most that those logarithms can be. Default: -1.
    * @param format Whether anchors are (x, y, width, height) or (left, top, right, bottom). One of "center", "corner". Default: center. */
  def contrib_box_decode(data: NDArray, anchors: NDArray = null, std0: Param[Double] = omitted, std1: Param[Double] = omitted, std2: Param[Double] = omitted, std3: Param[Double] = omitted, clip: Param[Double] = omitted, format: Param[String] = omitted): R = call("_contrib_box_decode", Seq(data, anchors), ("std0", std0), ("std1", std1), ("std2", std2), ("std3", std3), ("clip", clip), ("format", format))

  /** The normalised deltas from positive anchors to their matches, and a mask of those. */
  def contrib_box_encode(samples: NDArray, matches: NDArray = null, anchors: NDArray = null, refs: NDArray = null, means: NDArray = null, stds: NDArray = null): R = call("_contrib_box_encode", Seq(samples, matches, anchors, refs, means, stds))

  /** The intersection over union of each pair of boxes.
    * @param format Whether boxes are (x, y, width, height) or (left, top, right, bottom). One of "center", "corner". Default: corner. */
  def contrib_box_iou(lhs: NDArray, rhs: NDArray = null, format: Param[String] = omitted): R = call("_contrib_box_iou", Seq(lhs, rhs), ("format", format))

  /** The boxes that no better one overlaps, best first, and then rows of -1.
    * @param overlap_thresh A box goes if its intersection over union with a better one is above this. Default: 0.5.
    * @param valid_thresh A box goes unless its score is above this. Default: 0.
    * @param topk Only so many of the best boxes take part; all if negative. 0 returns the data as it is. Default: -1.
    * @param coord_start The first of the four fields that give a box. Default: 2.
    * @param score_index The field that holds the score. Default: 1.
    * @param id_index The field that holds the class; none if negative. Default: -1.
    * @param background_id Boxes of this class go. Default: -1.
    * @param force_suppress Boxes of different classes suppress each other too. Default: false.
    * @param in_format Whether the data's boxes are (x, y, width, height) or (left, top, right, bottom). One of "center", "corner". Default: corner.
    * @param out_format The same, for the result. One of "center", "corner". Default: corner. */
  def contrib_box_nms(data: NDArray, overlap_thresh: Param[Double] = omitted, valid_thresh: Param[Double] = omitted, topk: Param[Long] = omitted, coord_start: Param[Long] = omitted, score_index: Param[Long] = omitted, id_index: Param[Long] = omitted, background_id: Param[Long] = omitted, force_suppress: Param[Boolean] = omitted, in_format: Param[String] = omitted, out_format: Param[String] = omitted): R = call("_contrib_box_nms", Seq(data), ("overlap_thresh", overlap_thresh), ("valid_thresh", valid_thresh), ("topk", topk), ("coord_start", coord_start), ("score_index", score_index), ("id_index", id_index), ("background_id", background_id), ("force_suppress", force_suppress), ("in_format", in_format), ("out_format", out_format))

  /** The boxes that no better one overlaps, best first, and then rows of -1.
    * @param overlap_thresh A box goes if its intersection over union with a better one is above this. Default: 0.5.
    * @param valid_thresh A box goes unless its score is above this. Default: 0.
    * @param topk Only so many of the best boxes take part; all if negative. 0 returns the data as it is. Default: -1.
    * @param coord_start The first of the four fields that give a box. Default: 2.
    * @param score_index The field that holds the score. Default: 1.
    * @param id_index The field that holds the class; none if negative. Default: -1.
    * @param background_id Boxes of this class go. Default: -1.
    * @param force_suppress Boxes of different classes suppress each other too. Default: false.
    * @param in_format Whether the data's boxes are (x, y, width, height) or (left, top, right, bottom). One of "center", "corner". Default: corner.
    * @param out_format The same, for the result. One of "center", "corner". Default: corner. */
  def contrib_box_non_maximum_suppression(data: NDArray, overlap_thresh: Param[Double] = omitted, valid_thresh: Param[Double] = omitted, topk: Param[Long] = omitted, coord_start: Param[Long] = omitted, score_index: Param[Long] = omitted, id_index: Param[Long] = omitted, background_id: Param[Long] = omitted, force_suppress: Param[Boolean] = omitted, in_format: Param[String] = omitted, out_format: Param[String] = omitted): R = call("_contrib_box_nms", Seq(data), ("overlap_thresh", overlap_thresh), ("valid_thresh", valid_thresh), ("topk", topk), ("coord_start", coord_start), ("score_index", score_index), ("id_index", id_index), ("background_id", background_id), ("force_suppress", force_suppress), ("in_format", in_format), ("out_format", out_format))

  /** The threshold whose quantised histogram diverges least, and that divergence.
    * @param num_quantized_bins The number of values that quantised data can take. Default: 255. */
  def contrib_calibrate_entropy(hist: NDArray, hist_edges: NDArray = null, num_quantized_bins: Param[Long] = omitted): R = call("_contrib_calibrate_entropy", Seq(hist, hist_edges), ("num_quantized_bins", num_quantized_bins))

  /** Adds each feature of the last axis, times its sign in s, at its position in h.
    * @param out_dim The result's number of features.
    * @param processing_batch_size Has no effect. Default: 32. */
  def contrib_count_sketch(data: NDArray, h: NDArray = null, s: NDArray = null, out_dim: Param[Long], processing_batch_size: Param[Long] = omitted): R = call("_contrib_count_sketch", Seq(data, h, s), ("out_dim", out_dim), ("processing_batch_size", processing_batch_size))

  /** The floats that 8-bit integers stand for.
    * @param out_type The dtype of the result. One of "float32". Default: float32. */
  def contrib_dequantize(data: NDArray, min_range: NDArray = null, max_range: NDArray = null, out_type: Param[String] = omitted): R = call("_contrib_dequantize", Seq(data, min_range, max_range), ("out_type", out_type))

  /** A graph with a float32 1 for each edge. */
  def contrib_dgl_adjacency(data: NDArray): R = call("_contrib_dgl_adjacency", Seq(data))

  /** For each list of seeds: the vertices sampled by probability and then their number, a row of edges for each, their probabilities, and their hops.
    * @param num_hops The most edges between a seed and a sampled vertex. Default: 1.
    * @param num_neighbor The most edges that are followed from each vertex. Default: 2.
    * @param max_num_vertices Sampling stops once it has so many vertices. Default: 100. */
  def contrib_dgl_csr_neighbor_non_uniform_sample(csr_matrix: NDArray, probability: NDArray = null, seed_arrays: NDArray = null, num_hops: Param[Long] = omitted, num_neighbor: Param[Long] = omitted, max_num_vertices: Param[Long] = omitted): R = call("_contrib_dgl_csr_neighbor_non_uniform_sample", Seq(csr_matrix, probability, seed_arrays), ("num_hops", num_hops), ("num_neighbor", num_neighbor), ("max_num_vertices", max_num_vertices))

  /** For each list of seeds: the sampled vertices and then their number, a row of edges for each, and their hops.
    * @param num_hops The most edges between a seed and a sampled vertex. Default: 1.
    * @param num_neighbor The most edges that are followed from each vertex. Default: 2.
    * @param max_num_vertices Sampling stops once it has so many vertices. Default: 100. */
  def contrib_dgl_csr_neighbor_uniform_sample(csr_matrix: NDArray, seed_arrays: NDArray = null, num_hops: Param[Long] = omitted, num_neighbor: Param[Long] = omitted, max_num_vertices: Param[Long] = omitted): R = call("_contrib_dgl_csr_neighbor_uniform_sample", Seq(csr_matrix, seed_arrays), ("num_hops", num_hops), ("num_neighbor", num_neighbor), ("max_num_vertices", max_num_vertices))

  /** Sampled graphs with only their own vertices, and their edges numbered anew.
    * @param return_mapping Also returns each graph with the values that its edges had.
    * @param graph_sizes Each graph's number of vertices. */
  def contrib_dgl_graph_compact(graph_data: Seq[NDArray], return_mapping: Param[Boolean], graph_sizes: Param[Seq[Long]]): R = call("_contrib_dgl_graph_compact", graph_data, ("return_mapping", return_mapping), ("graph_sizes", graph_sizes))

  /** The subgraph on each ascending list of vertices, with its edges numbered anew.
    * @param return_mapping Also returns each subgraph with the values that its edges had. */
  def contrib_dgl_subgraph(graph: NDArray, data: NDArray = null, return_mapping: Param[Boolean]): R = call("_contrib_dgl_subgraph", Seq(graph, data), ("return_mapping", return_mapping))

  /** Divides by the square root of the last axis's size. */
  def contrib_div_sqrt_dim(data: NDArray): R = call("_contrib_div_sqrt_dim", Seq(data))

  /** The value of each edge from u to v, or -1. */
  def contrib_edge_id(data: NDArray, u: NDArray = null, v: NDArray = null): R = call("_contrib_edge_id", Seq(data, u, v))

  /** The complex Fourier transform of real rows.
    * @param compute_size Has no effect. Default: 128. */
  def contrib_fft(data: NDArray, compute_size: Param[Long] = omitted): R = call("_contrib_fft", Seq(data), ("compute_size", compute_size))

  /** The number of elements that a CSR array stores.
    * @param axis The axis to count along; both if None. Default: None. */
  def contrib_getnnz(data: NDArray, axis: Param[Long] = omitted): R = call("_contrib_getnnz", Seq(data), ("axis", axis))

  /** A copy whose gradient is multiplied by the scalar.
    * @param scalar The other operand. Default: 1.
    * @param is_int Whether it is an integer. If not, an integer array gives a float64 result. Default: true. */
  def contrib_gradientmultiplier(data: NDArray, scalar: Param[Double] = omitted, is_int: Param[Boolean] = omitted): R = call("_contrib_gradientmultiplier", Seq(data), ("scalar", scalar), ("is_int", is_int))

  /** A step of AdaGrad with one rate for each row.
    * @param lr The learning rate.
    * @param rescale_grad Scales the gradient first. Default: 1.
    * @param clip_gradient Limits the gradient's magnitude, unless it is negative. Default: -1.
    * @param epsilon Keeps the divisor from zero. Default: 1e-05. */
  def contrib_group_adagrad_update(weight: NDArray, grad: NDArray = null, history: NDArray = null, lr: Param[Double], rescale_grad: Param[Double] = omitted, clip_gradient: Param[Double] = omitted, epsilon: Param[Double] = omitted): R = call("_contrib_group_adagrad_update", Seq(weight, grad, history), ("lr", lr), ("rescale_grad", rescale_grad), ("clip_gradient", clip_gradient), ("epsilon", epsilon))

  /** The log-likelihood of sequences of marked events, and the states at their ends. */
  def contrib_hawkesll(lda: NDArray, alpha: NDArray = null, beta: NDArray = null, state: NDArray = null, lags: NDArray = null, marks: NDArray = null, valid_length: NDArray = null, max_time: NDArray = null): R = call("_contrib_hawkesll", Seq(lda, alpha, beta, state, lags, marks, valid_length, max_time))

  /** The real part of the inverse transform of complex rows, not divided by their length.
    * @param compute_size Has no effect. Default: 128. */
  def contrib_ifft(data: NDArray, compute_size: Param[Long] = omitted): R = call("_contrib_ifft", Seq(data), ("compute_size", compute_size))

  /** Each element's coordinates, on a new last axis.
    * @param axes The axes whose coordinates are given; all by default. Default: None. */
  def contrib_index_array(data: NDArray, axes: Param[Seq[Long]] = omitted): R = call("_contrib_index_array", Seq(data), ("axes", axes))

  /** old_tensor, with new rows at the indices. */
  def contrib_index_copy(old_tensor: NDArray, index_vector: NDArray = null, new_tensor: NDArray = null): R = call("_contrib_index_copy", Seq(old_tensor, index_vector, new_tensor))

  /** Each head's scaled products of a decoder's queries and an encoder's keys.
    * @param heads The number of heads. */
  def contrib_interleaved_matmul_encdec_qk(queries: NDArray, keys_values: NDArray = null, heads: Param[Long]): R = call("_contrib_interleaved_matmul_encdec_qk", Seq(queries, keys_values), ("heads", heads))

  /** Each head's values from an encoder, weighted by a decoder's attention.
    * @param heads The number of heads. */
  def contrib_interleaved_matmul_encdec_valatt(keys_values: NDArray, attention: NDArray = null, heads: Param[Long]): R = call("_contrib_interleaved_matmul_encdec_valatt", Seq(keys_values, attention), ("heads", heads))

  /** Each head's scaled products of queries and keys, for self-attention.
    * @param heads The number of heads. */
  def contrib_interleaved_matmul_selfatt_qk(queries_keys_values: NDArray, heads: Param[Long]): R = call("_contrib_interleaved_matmul_selfatt_qk", Seq(queries_keys_values), ("heads", heads))

  /** Each head's values, weighted by its attention, for self-attention.
    * @param heads The number of heads. */
  def contrib_interleaved_matmul_selfatt_valatt(queries_keys_values: NDArray, attention: NDArray = null, heads: Param[Long]): R = call("_contrib_interleaved_matmul_selfatt_valatt", Seq(queries_keys_values, attention), ("heads", heads))

  /** a * x * x + b * x + c.
    * @param a The factor of x * x. Default: 0.
    * @param b The factor of x. Default: 0.
    * @param c The constant term. Default: 0. */
  def contrib_quadratic(data: NDArray, a: Param[Double] = omitted, b: Param[Double] = omitted, c: Param[Double] = omitted): R = call("_contrib_quadratic", Seq(data), ("a", a), ("b", b), ("c", c))

  /** Floats as 8-bit integers in a given range.
    * @param out_type The dtype of the result. One of "int8", "uint8". Default: uint8. */
  def contrib_quantize(data: NDArray, min_range: NDArray = null, max_range: NDArray = null, out_type: Param[String] = omitted): R = call("_contrib_quantize", Seq(data, min_range, max_range), ("out_type", out_type))

  /** Floats as uint8, with the scale and the shift that take them there.
    * @param min_calib_range The number that becomes 0. Without both ends, the range is measured on every call. Default: None.
    * @param max_calib_range The number that becomes 255. Default: None. */
  def contrib_quantize_asym(data: NDArray, min_calib_range: Param[Double] = omitted, max_calib_range: Param[Double] = omitted): R = call("_contrib_quantize_asym", Seq(data), ("min_calib_range", min_calib_range), ("max_calib_range", max_calib_range))

  /** Floats as 8-bit integers, in a calibrated range or their own.
    * @param out_type The dtype of the result; auto is uint8 for a calibrated range without negative numbers. One of "auto", "int8", "uint8". Default: int8.
    * @param min_calib_range The lower end of the range. Without both ends, the range is measured on every call. Default: None.
    * @param max_calib_range The upper end of the range. Default: None. */
  def contrib_quantize_v2(data: NDArray, out_type: Param[String] = omitted, min_calib_range: Param[Double] = omitted, max_calib_range: Param[Double] = omitted): R = call("_contrib_quantize_v2", Seq(data), ("out_type", out_type), ("min_calib_range", min_calib_range), ("max_calib_range", max_calib_range))

  /** ReLU of quantised data.
    * @param act_type The function. One of "relu", "sigmoid", "softrelu", "softsign", "tanh". */
  def contrib_quantized_act(data: NDArray, min_data: NDArray = null, max_data: NDArray = null, act_type: Param[String]): R = call("_contrib_quantized_act", Seq(data, min_data, max_data), ("act_type", act_type))

  /** Normalises quantised data by its running statistics, giving int8.
    * @param eps Added to the variance. Default: 0.001.
    * @param momentum The share of the running statistics that each training step keeps. Default: 0.9.
    * @param fix_gamma Uses a scale of 1, whatever gamma is. Default: true.
    * @param use_global_stats Uses the running statistics in training too. Default: false.
    * @param output_mean_var Also returns the mean and the inverse standard deviation. Default: false.
    * @param axis The axis of the channels. Default: 1.
    * @param cudnn_off Has no effect. Default: false.
    * @param min_calib_range Has no effect on float data. Default: None.
    * @param max_calib_range Has no effect on float data. Default: None. */
  def contrib_quantized_batch_norm(data: NDArray, gamma: NDArray = null, beta: NDArray = null, moving_mean: NDArray = null, moving_var: NDArray = null, min_data: NDArray = null, max_data: NDArray = null, eps: Param[Double] = omitted, momentum: Param[Double] = omitted, fix_gamma: Param[Boolean] = omitted, use_global_stats: Param[Boolean] = omitted, output_mean_var: Param[Boolean] = omitted, axis: Param[Long] = omitted, cudnn_off: Param[Boolean] = omitted, min_calib_range: Param[Double] = omitted, max_calib_range: Param[Double] = omitted): R = call("_contrib_quantized_batch_norm", Seq(data, gamma, beta, moving_mean, moving_var, min_data, max_data), ("eps", eps), ("momentum", momentum), ("fix_gamma", fix_gamma), ("use_global_stats", use_global_stats), ("output_mean_var", output_mean_var), ("axis", axis), ("cudnn_off", cudnn_off), ("min_calib_range", min_calib_range), ("max_calib_range", max_calib_range))

  /** Joins quantised arrays, in a range that covers all of theirs.
    * @param dim The axis to join along. Default: 1. */
  def contrib_quantized_concat(data: Seq[NDArray], dim: Param[Long] = omitted): R = call("_contrib_quantized_concat", data, ("dim", dim))

  /** Convolution of quantised arrays.
    * @param kernel The kernel's size along 1, 2 or 3 spatial axes.
    * @param stride The distance between windows; 1 by default. Default: [].
    * @param dilate The distance between the kernel's taps; 1 by default. Default: [].
    * @param pad The zeros added on both sides. Default: [].
    * @param num_filter The number of output channels.
    * @param num_group The number of groups of channels that are convolved apart. Default: 1.
    * @param workspace Has no effect. Default: 1024.
    * @param no_bias Leaves out the bias. Default: false.
    * @param cudnn_tune Has no effect. One of None, "fastest", "limited_workspace", "off". Default: None.
    * @param cudnn_off Has no effect. Default: false.
    * @param layout The order of the axes of data, weight and result; channels first by default. One of None, "NCDHW", "NCHW", "NCW", "NDHWC", "NHWC". Default: None. */
  def contrib_quantized_conv(data: NDArray, weight: NDArray = null, bias: NDArray = null, min_data: NDArray = null, max_data: NDArray = null, min_weight: NDArray = null, max_weight: NDArray = null, min_bias: NDArray = null, max_bias: NDArray = null, kernel: Param[Seq[Long]], stride: Param[Seq[Long]] = omitted, dilate: Param[Seq[Long]] = omitted, pad: Param[Seq[Long]] = omitted, num_filter: Param[Long], num_group: Param[Long] = omitted, workspace: Param[Long] = omitted, no_bias: Param[Boolean] = omitted, cudnn_tune: Param[String] = omitted, cudnn_off: Param[Boolean] = omitted, layout: Param[String] = omitted): R = call("_contrib_quantized_conv", Seq(data, weight, bias, min_data, max_data, min_weight, max_weight, min_bias, max_bias), ("kernel", kernel), ("stride", stride), ("dilate", dilate), ("pad", pad), ("num_filter", num_filter), ("num_group", num_group), ("workspace", workspace), ("no_bias", no_bias), ("cudnn_tune", cudnn_tune), ("cudnn_off", cudnn_off), ("layout", layout))

  /** The sum of two quantised arrays.
    * @param min_calib_range The lower end of the result's range. With both ends the result has 8 bits, not 32. Default: None.
    * @param max_calib_range The upper end of the result's range. Default: None. */
  def contrib_quantized_elemwise_add(lhs: NDArray, rhs: NDArray = null, lhs_min: NDArray = null, lhs_max: NDArray = null, rhs_min: NDArray = null, rhs_max: NDArray = null, min_calib_range: Param[Double] = omitted, max_calib_range: Param[Double] = omitted): R = call("_contrib_quantized_elemwise_add", Seq(lhs, rhs, lhs_min, lhs_max, rhs_min, rhs_max), ("min_calib_range", min_calib_range), ("max_calib_range", max_calib_range))

  /** The product of two quantised arrays.
    * @param min_calib_range The lower end of the result's range. With both ends the result is int8, not int32. Default: None.
    * @param max_calib_range The upper end of the result's range. Default: None.
    * @param enable_float_output Gives floats, without a range. Default: false. */
  def contrib_quantized_elemwise_mul(lhs: NDArray, rhs: NDArray = null, lhs_min: NDArray = null, lhs_max: NDArray = null, rhs_min: NDArray = null, rhs_max: NDArray = null, min_calib_range: Param[Double] = omitted, max_calib_range: Param[Double] = omitted, enable_float_output: Param[Boolean] = omitted): R = call("_contrib_quantized_elemwise_mul", Seq(lhs, rhs, lhs_min, lhs_max, rhs_min, rhs_max), ("min_calib_range", min_calib_range), ("max_calib_range", max_calib_range), ("enable_float_output", enable_float_output))

  /** An int8 table's row for each index.
    * @param input_dim The number of rows in the table.
    * @param output_dim The length of each.
    * @param dtype The table's dtype, unless inference finds another. One of "bfloat16", "float16", "float32", "float64", "int32", "int64", "int8", "uint8". Default: float32.
    * @param sparse_grad Makes the table's gradient row-sparse. Default: false. */
  def contrib_quantized_embedding(data: NDArray, weight: NDArray = null, min_weight: NDArray = null, max_weight: NDArray = null, input_dim: Param[Long], output_dim: Param[Long], dtype: Param[String] = omitted, sparse_grad: Param[Boolean] = omitted): R = call("_contrib_quantized_embedding", Seq(data, weight, min_weight, max_weight), ("input_dim", input_dim), ("output_dim", output_dim), ("dtype", dtype), ("sparse_grad", sparse_grad))

  /** Quantised data as a matrix. */
  def contrib_quantized_flatten(data: NDArray, min_data: NDArray = null, max_data: NDArray = null): R = call("_contrib_quantized_flatten", Seq(data, min_data, max_data))

  /** A fully connected layer of quantised arrays.
    * @param num_hidden The number of outputs for each example.
    * @param no_bias Leaves out the bias. Default: false.
    * @param flatten Treats all axes but the first as one; otherwise only the last is summed over. Default: true. */
  def contrib_quantized_fully_connected(data: NDArray, weight: NDArray = null, bias: NDArray = null, min_data: NDArray = null, max_data: NDArray = null, min_weight: NDArray = null, max_weight: NDArray = null, min_bias: NDArray = null, max_bias: NDArray = null, num_hidden: Param[Long], no_bias: Param[Boolean] = omitted, flatten: Param[Boolean] = omitted): R = call("_contrib_quantized_fully_connected", Seq(data, weight, bias, min_data, max_data, min_weight, max_weight, min_bias, max_bias), ("num_hidden", num_hidden), ("no_bias", no_bias), ("flatten", flatten))

  /** Max or average pooling of quantised data.
    * @param kernel The window's size along 1, 2 or 3 spatial axes. Default: [].
    * @param pool_type What is taken of each window. One of "avg", "lp", "max", "sum". Default: max.
    * @param global_pool Uses one window that covers all of the space. Default: false.
    * @param cudnn_off Has no effect. Default: false.
    * @param pooling_convention valid drops a window that overhangs the far edge, full keeps it, and same starts one at every stride. One of "full", "same", "valid". Default: valid.
    * @param stride The distance between windows; 1 by default. Default: [].
    * @param pad The padding on both sides. Default: [].
    * @param p_value The exponent, for lp. Default: None.
    * @param count_include_pad Whether an average counts the padding; it does by default. Default: None.
    * @param layout The order of the axes; channels first by default. One of None, "NCDHW", "NCHW", "NCW", "NDHWC", "NHWC", "NWC". Default: None. */
  def contrib_quantized_pooling(data: NDArray, min_data: NDArray = null, max_data: NDArray = null, kernel: Param[Seq[Long]] = omitted, pool_type: Param[String] = omitted, global_pool: Param[Boolean] = omitted, cudnn_off: Param[Boolean] = omitted, pooling_convention: Param[String] = omitted, stride: Param[Seq[Long]] = omitted, pad: Param[Seq[Long]] = omitted, p_value: Param[Long] = omitted, count_include_pad: Param[Boolean] = omitted, layout: Param[String] = omitted): R = call("_contrib_quantized_pooling", Seq(data, min_data, max_data), ("kernel", kernel), ("pool_type", pool_type), ("global_pool", global_pool), ("cudnn_off", cudnn_off), ("pooling_convention", pooling_convention), ("stride", stride), ("pad", pad), ("p_value", p_value), ("count_include_pad", count_include_pad), ("layout", layout))

  /** LSTM layers over asymmetric uint8 data.
    * @param state_size The size of each layer's state.
    * @param num_layers The number of stacked layers.
    * @param bidirectional Also runs each layer backwards in time, and joins the two results. Default: false.
    * @param mode The kind of cell. One of "gru", "lstm", "rnn_relu", "rnn_tanh".
    * @param p The probability of dropout between layers. Default: 0.
    * @param state_outputs Also returns the final states. Default: false.
    * @param projection_size The size to which an LSTM projects its output. Default: None.
    * @param lstm_state_clip_min The lower bound of an LSTM's cell state. Default: None.
    * @param lstm_state_clip_max The upper bound of an LSTM's cell state. Default: None.
    * @param lstm_state_clip_nan Replaces NaN in a clipped cell state with the lower bound. Default: false.
    * @param use_sequence_length Takes each sequence's length from a last input; steps past it give 0 and keep the state. Default: false. */
  def contrib_quantized_rnn(data: NDArray, parameters: NDArray = null, state: NDArray = null, state_cell: NDArray = null, data_scale: NDArray = null, data_shift: NDArray = null, state_size: Param[Long], num_layers: Param[Long], bidirectional: Param[Boolean] = omitted, mode: Param[String], p: Param[Double] = omitted, state_outputs: Param[Boolean] = omitted, projection_size: Param[Long] = omitted, lstm_state_clip_min: Param[Double] = omitted, lstm_state_clip_max: Param[Double] = omitted, lstm_state_clip_nan: Param[Boolean] = omitted, use_sequence_length: Param[Boolean] = omitted): R = call("_contrib_quantized_rnn", Seq(data, parameters, state, state_cell, data_scale, data_shift), ("state_size", state_size), ("num_layers", num_layers), ("bidirectional", bidirectional), ("mode", mode), ("p", p), ("state_outputs", state_outputs), ("projection_size", projection_size), ("lstm_state_clip_min", lstm_state_clip_min), ("lstm_state_clip_max", lstm_state_clip_max), ("lstm_state_clip_nan", lstm_state_clip_nan), ("use_sequence_length", use_sequence_length))

  /** Quantised int32 as 8-bit integers.
    * @param out_type The dtype of the result; auto is uint8 for a calibrated range without negative numbers. One of "auto", "int8", "uint8". Default: int8.
    * @param min_calib_range The lower end of the range. Without both ends, the range is measured on every call. Default: None.
    * @param max_calib_range The upper end of the range. Default: None. */
  def contrib_requantize(data: NDArray, min_range: NDArray = null, max_range: NDArray = null, out_type: Param[String] = omitted, min_calib_range: Param[Double] = omitted, max_calib_range: Param[Double] = omitted): R = call("_contrib_requantize", Seq(data, min_range, max_range), ("out_type", out_type), ("min_calib_range", min_calib_range), ("max_calib_range", max_calib_range))

  /** round, with the gradient of a copy. */
  def contrib_round_ste(data: NDArray): R = call("_contrib_round_ste", Seq(data))

  /** sign, with the gradient of a copy. */
  def contrib_sign_ste(data: NDArray): R = call("_contrib_sign_ste", Seq(data))

  /** A copy of the array. */
  def identity(data: NDArray): R = call("_copy", Seq(data))

  /** A matrix of zeros with ones on a diagonal.
    * @param N The number of rows.
    * @param M The number of columns; 0 for as many as rows. Default: 0.
    * @param k How far above the main diagonal the ones lie. Default: 0.
    * @param ctx The device, such as cpu(0), in an imperative call.
    * @param dtype The result's dtype. One of "float16", "float32", "float64", "int32", "int64", "int8", "uint8". Default: float32. */
  def eye(N: Param[Long], M: Param[Long] = omitted, k: Param[Long] = omitted, ctx: Param[Context] = omitted, dtype: Param[String] = omitted): R = call("_eye", Seq(), ("N", N), ("M", M), ("k", k), ("ctx", ctx), ("dtype", dtype))

  /** An array of one value.
    * @param shape The result's shape. Default: None.
    * @param ctx The device, such as cpu(0), in an imperative call.
    * @param dtype The result's dtype. One of "bfloat16", "bool", "float16", "float32", "float64", "int32", "int64", "int8", "uint8". Default: float32.
    * @param value The value of every element. */
  def full(shape: Param[Seq[Long]] = omitted, ctx: Param[Context] = omitted, dtype: Param[String] = omitted, value: Param[Double]): R = call("_full", Seq(), ("shape", shape), ("ctx", ctx), ("dtype", dtype), ("value", value))

  /** Adds the principal components of natural colours to an image.
    * @param alpha The amount of each of the three principal components. */
  def image_adjust_lighting(data: NDArray, alpha: Param[Seq[Double]]): R = call("_image_adjust_lighting", Seq(data), ("alpha", alpha))

  /** Cuts a rectangle from each image.
    * @param x The first column that is kept.
    * @param y The first row that is kept.
    * @param width The number of columns.
    * @param height The number of rows. */
  def image_crop(data: NDArray, x: Param[Long], y: Param[Long], width: Param[Long], height: Param[Long]): R = call("_image_crop", Seq(data), ("x", x), ("y", y), ("width", width), ("height", height))

  /** Reverses an image's columns. */
  def image_flip_left_right(data: NDArray): R = call("_image_flip_left_right", Seq(data))

  /** Reverses an image's rows. */
  def image_flip_top_bottom(data: NDArray): R = call("_image_flip_top_bottom", Seq(data))

  /** Shifts and scales each channel of images whose channels come first.
    * @param mean What is subtracted from each channel, or from all. Default: [0,0,0,0].
    * @param std What each channel, or all, is then divided by. Default: [1,1,1,1]. */
  def image_normalize(data: NDArray, mean: Param[Seq[Double]] = omitted, std: Param[Seq[Double]] = omitted): R = call("_image_normalize", Seq(data), ("mean", mean), ("std", std))

  /** Multiplies an image by a random factor.
    * @param min_factor The least factor that may be drawn.
    * @param max_factor The greatest. */
  def image_random_brightness(data: NDArray, min_factor: Param[Double], max_factor: Param[Double]): R = call("_image_random_brightness", Seq(data), ("min_factor", min_factor), ("max_factor", max_factor))

  /** Changes brightness, contrast, saturation and hue at random, in a random order.
    * @param brightness How far the factor of brightness may be from 1.
    * @param contrast How far the factor of contrast may be from 1.
    * @param saturation How far the factor of saturation may be from 1.
    * @param hue How far the hue may turn either way, in whole turns. */
  def image_random_color_jitter(data: NDArray, brightness: Param[Double], contrast: Param[Double], saturation: Param[Double], hue: Param[Double]): R = call("_image_random_color_jitter", Seq(data), ("brightness", brightness), ("contrast", contrast), ("saturation", saturation), ("hue", hue))

  /** Scales each pixel's distance from the mean grey by a random factor.
    * @param min_factor The least factor that may be drawn.
    * @param max_factor The greatest. */
  def image_random_contrast(data: NDArray, min_factor: Param[Double], max_factor: Param[Double]): R = call("_image_random_contrast", Seq(data), ("min_factor", min_factor), ("max_factor", max_factor))

  /** Reverses an image's columns, half of the time. */
  def image_random_flip_left_right(data: NDArray): R = call("_image_random_flip_left_right", Seq(data))

  /** Reverses an image's rows, half of the time. */
  def image_random_flip_top_bottom(data: NDArray): R = call("_image_random_flip_top_bottom", Seq(data))

  /** Turns every hue by a random part of the colour circle.
    * @param min_factor The least factor that may be drawn.
    * @param max_factor The greatest. */
  def image_random_hue(data: NDArray, min_factor: Param[Double], max_factor: Param[Double]): R = call("_image_random_hue", Seq(data), ("min_factor", min_factor), ("max_factor", max_factor))

  /** Adds random amounts of the principal components of natural colours to an image.
    * @param alpha_std The standard deviation of each principal component's amount. Default: 0.05. */
  def image_random_lighting(data: NDArray, alpha_std: Param[Double] = omitted): R = call("_image_random_lighting", Seq(data), ("alpha_std", alpha_std))

  /** Scales each pixel's distance from its own grey by a random factor.
    * @param min_factor The least factor that may be drawn.
    * @param max_factor The greatest. */
  def image_random_saturation(data: NDArray, min_factor: Param[Double], max_factor: Param[Double]): R = call("_image_random_saturation", Seq(data), ("min_factor", min_factor), ("max_factor", max_factor))

  /** Resizes an image or a batch.
    * @param size The result's width and height, or one value for both. Default: [].
    * @param keep_ratio Makes one size that of the shorter side, and scales the other in proportion. Default: false.
    * @param interp 0 is nearest, 1 and 5 linear, 2 cubic, 3 by area, and 4 Lanczos. Default: 1. */
  def image_resize(data: NDArray, size: Param[Seq[Long]] = omitted, keep_ratio: Param[Boolean] = omitted, interp: Param[Long] = omitted): R = call("_image_resize", Seq(data), ("size", size), ("keep_ratio", keep_ratio), ("interp", interp))

  /** Moves the channels of each image to the front, and divides by 255. */
  def image_to_tensor(data: NDArray): R = call("_image_to_tensor", Seq(data))

  /** The determinant of each square matrix. */
  def linalg_det(A: NDArray): R = call("_linalg_det", Seq(A))

  /** A diagonal of each square matrix.
    * @param offset How far above the main diagonal it lies; below it if negative. Default: 0. */
  def linalg_extractdiag(A: NDArray, offset: Param[Long] = omitted): R = call("_linalg_extractdiag", Seq(A), ("offset", offset))

  /** The elements of a triangle of each square matrix.
    * @param offset The diagonal at which the triangle starts. It lies above a positive one, and below a negative one. Default: 0.
    * @param lower Whether a triangle that starts at the main diagonal lies below it. Default: true. */
  def linalg_extracttrian(A: NDArray, offset: Param[Long] = omitted, lower: Param[Boolean] = omitted): R = call("_linalg_extracttrian", Seq(A), ("offset", offset), ("lower", lower))

  /** Q with orthonormal rows and a lower triangular L, such that A = L Q. */
  def linalg_gelqf(A: NDArray): R = call("_linalg_gelqf", Seq(A))

  /** alpha A B + beta C, for stacks of matrices.
    * @param transpose_a Transposes A first. Default: false.
    * @param transpose_b Transposes B first. Default: false.
    * @param alpha The product's factor. Default: 1.
    * @param beta C's factor. Default: 1.
    * @param axis The axis of the matrices' rows; their columns are the last. Default: -2. */
  def linalg_gemm(A: NDArray, B: NDArray = null, C: NDArray = null, transpose_a: Param[Boolean] = omitted, transpose_b: Param[Boolean] = omitted, alpha: Param[Double] = omitted, beta: Param[Double] = omitted, axis: Param[Long] = omitted): R = call("_linalg_gemm", Seq(A, B, C), ("transpose_a", transpose_a), ("transpose_b", transpose_b), ("alpha", alpha), ("beta", beta), ("axis", axis))

  /** alpha A B, for stacks of matrices.
    * @param transpose_a Transposes A first. Default: false.
    * @param transpose_b Transposes B first. Default: false.
    * @param alpha The product's factor. Default: 1.
    * @param axis The axis of the matrices' rows; their columns are the last. Default: -2. */
  def linalg_gemm2(A: NDArray, B: NDArray = null, transpose_a: Param[Boolean] = omitted, transpose_b: Param[Boolean] = omitted, alpha: Param[Double] = omitted, axis: Param[Long] = omitted): R = call("_linalg_gemm2", Seq(A, B), ("transpose_a", transpose_a), ("transpose_b", transpose_b), ("alpha", alpha), ("axis", axis))

  /** The inverse of each square matrix. */
  def linalg_inverse(A: NDArray): R = call("_linalg_inverse", Seq(A))

  /** Square matrices that are zero but for a diagonal.
    * @param offset How far above the main diagonal it lies; below it if negative. Default: 0. */
  def linalg_makediag(A: NDArray, offset: Param[Long] = omitted): R = call("_linalg_makediag", Seq(A), ("offset", offset))

  /** Square matrices that are zero but for a triangle.
    * @param offset The diagonal at which the triangle starts. It lies above a positive one, and below a negative one. Default: 0.
    * @param lower Whether a triangle that starts at the main diagonal lies below it. Default: true. */
  def linalg_maketrian(A: NDArray, offset: Param[Long] = omitted, lower: Param[Boolean] = omitted): R = call("_linalg_maketrian", Seq(A), ("offset", offset), ("lower", lower))

  /** The Cholesky factor of each symmetric, positive definite matrix. */
  def linalg_potrf(A: NDArray): R = call("_linalg_potrf", Seq(A))

  /** The inverse of each matrix, given its Cholesky factor. */
  def linalg_potri(A: NDArray): R = call("_linalg_potri", Seq(A))

  /** The sign of each square matrix's determinant, and the logarithm of its size. */
  def linalg_slogdet(A: NDArray): R = call("_linalg_slogdet", Seq(A))

  /** The sum of the logarithms on each square matrix's diagonal. */
  def linalg_sumlogdiag(A: NDArray): R = call("_linalg_sumlogdiag", Seq(A))

  /** alpha times the product of each matrix and its transpose.
    * @param transpose Puts the transpose on the left instead. Default: false.
    * @param alpha The product's factor. Default: 1. */
  def linalg_syrk(A: NDArray, transpose: Param[Boolean] = omitted, alpha: Param[Double] = omitted): R = call("_linalg_syrk", Seq(A), ("transpose", transpose), ("alpha", alpha))

  /** alpha A B, for triangular matrices A.
    * @param transpose Transposes A first. Default: false.
    * @param rightside Puts A on the right instead. Default: false.
    * @param lower Reads A's lower triangle, and otherwise its upper. Default: true.
    * @param alpha B's factor. Default: 1. */
  def linalg_trmm(A: NDArray, B: NDArray = null, transpose: Param[Boolean] = omitted, rightside: Param[Boolean] = omitted, lower: Param[Boolean] = omitted, alpha: Param[Double] = omitted): R = call("_linalg_trmm", Seq(A, B), ("transpose", transpose), ("rightside", rightside), ("lower", lower), ("alpha", alpha))

  /** The X of A X = alpha B, for triangular matrices A.
    * @param transpose Transposes A first. Default: false.
    * @param rightside Puts A on the right instead. Default: false.
    * @param lower Reads A's lower triangle, and otherwise its upper. Default: true.
    * @param alpha B's factor. Default: 1. */
  def linalg_trsm(A: NDArray, B: NDArray = null, transpose: Param[Boolean] = omitted, rightside: Param[Boolean] = omitted, lower: Param[Boolean] = omitted, alpha: Param[Double] = omitted): R = call("_linalg_trsm", Seq(A, B), ("transpose", transpose), ("rightside", rightside), ("lower", lower), ("alpha", alpha))

  /** A number of evenly spaced values in an interval.
    * @param start The first value; without `stop`, the end of a range from 0.
    * @param stop The end, which is left out. Default: None.
    * @param step The distance between values. Default: 1.
    * @param repeat How often each value appears. Default: 1.
    * @param infer_range Without `stop`, takes the length from the result's consumers. Default: false.
    * @param ctx The device, such as cpu(0), in an imperative call.
    * @param dtype The result's dtype. One of "bfloat16", "float16", "float32", "float64", "int32", "int64", "int8", "uint8". Default: float32. */
  def linspace(start: Param[Double], stop: Param[Double] = omitted, step: Param[Double] = omitted, repeat: Param[Long] = omitted, infer_range: Param[Boolean] = omitted, ctx: Param[Context] = omitted, dtype: Param[String] = omitted): R = call("_linspace", Seq(), ("start", start), ("stop", stop), ("step", step), ("repeat", repeat), ("infer_range", infer_range), ("ctx", ctx), ("dtype", dtype))

  /** Running sums along an axis.
    * @param axis The axis to sum along; the flattened array if None. Default: None.
    * @param dtype The result's dtype, if it is not the input's. One of None, "float16", "float32", "float64", "int32", "int64", "int8". Default: None. */
  def cumsum(a: NDArray, axis: Param[Long] = omitted, dtype: Param[String] = omitted): R = call("_np_cumsum", Seq(a), ("axis", axis), ("dtype", dtype))

  /** An array of ones.
    * @param shape The result's shape. Default: [].
    * @param ctx The device, such as cpu(0), in an imperative call.
    * @param dtype The result's dtype. One of "bfloat16", "bool", "float16", "float32", "float64", "int32", "int64", "int8", "uint8". Default: float32. */
  def ones(shape: Param[Seq[Long]] = omitted, ctx: Param[Context] = omitted, dtype: Param[String] = omitted): R = call("_ones", Seq(), ("shape", shape), ("ctx", ctx), ("dtype", dtype))

  /** Samples of an exponential distribution with rate lam.
    * @param lam The rate, which is 1 / mean. Default: 1.
    * @param shape The result's shape. Default: None.
    * @param ctx The device, such as cpu(0), in an imperative call.
    * @param dtype The result's dtype; float32 unless inference finds another. One of "None", "float16", "float32", "float64". Default: None. */
  def random_exponential(lam: Param[Double] = omitted, shape: Param[Seq[Long]] = omitted, ctx: Param[Context] = omitted, dtype: Param[String] = omitted): R = call("_random_exponential", Seq(), ("lam", lam), ("shape", shape), ("ctx", ctx), ("dtype", dtype))

  /** Samples of a gamma distribution with shape alpha and scale beta.
    * @param alpha The shape parameter. Default: 1.
    * @param beta The scale. Default: 1.
    * @param shape The result's shape. Default: None.
    * @param ctx The device, such as cpu(0), in an imperative call.
    * @param dtype The result's dtype; float32 unless inference finds another. One of "None", "float16", "float32", "float64". Default: None. */
  def random_gamma(alpha: Param[Double] = omitted, beta: Param[Double] = omitted, shape: Param[Seq[Long]] = omitted, ctx: Param[Context] = omitted, dtype: Param[String] = omitted): R = call("_random_gamma", Seq(), ("alpha", alpha), ("beta", beta), ("shape", shape), ("ctx", ctx), ("dtype", dtype))

  /** Samples of a negative binomial distribution with mean mu and dispersion alpha.
    * @param mu The mean. Default: 1.
    * @param alpha The dispersion; 0 gives a Poisson distribution. Default: 1.
    * @param shape The result's shape. Default: None.
    * @param ctx The device, such as cpu(0), in an imperative call.
    * @param dtype The result's dtype; float32 unless inference finds another. One of "None", "float16", "float32", "float64". Default: None. */
  def random_generalized_negative_binomial(mu: Param[Double] = omitted, alpha: Param[Double] = omitted, shape: Param[Seq[Long]] = omitted, ctx: Param[Context] = omitted, dtype: Param[String] = omitted): R = call("_random_generalized_negative_binomial", Seq(), ("mu", mu), ("alpha", alpha), ("shape", shape), ("ctx", ctx), ("dtype", dtype))

  /** Samples of the number of failures before k successes of probability p.
    * @param k The number of successes. Default: 1.
    * @param p The probability of each. Default: 1.
    * @param shape The result's shape. Default: None.
    * @param ctx The device, such as cpu(0), in an imperative call.
    * @param dtype The result's dtype; float32 unless inference finds another. One of "None", "float16", "float32", "float64". Default: None. */
  def random_negative_binomial(k: Param[Long] = omitted, p: Param[Double] = omitted, shape: Param[Seq[Long]] = omitted, ctx: Param[Context] = omitted, dtype: Param[String] = omitted): R = call("_random_negative_binomial", Seq(), ("k", k), ("p", p), ("shape", shape), ("ctx", ctx), ("dtype", dtype))

  /** Samples of a normal distribution.
    * @param loc The mean. Default: 0.
    * @param scale The standard deviation. Default: 1.
    * @param shape The result's shape. Default: None.
    * @param ctx The device, such as cpu(0), in an imperative call.
    * @param dtype The result's dtype; float32 unless inference finds another. One of "None", "float16", "float32", "float64". Default: None. */
  def normal(loc: Param[Double] = omitted, scale: Param[Double] = omitted, shape: Param[Seq[Long]] = omitted, ctx: Param[Context] = omitted, dtype: Param[String] = omitted): R = call("_random_normal", Seq(), ("loc", loc), ("scale", scale), ("shape", shape), ("ctx", ctx), ("dtype", dtype))

  /** Samples of a normal distribution.
    * @param loc The mean. Default: 0.
    * @param scale The standard deviation. Default: 1.
    * @param shape The result's shape. Default: None.
    * @param ctx The device, such as cpu(0), in an imperative call.
    * @param dtype The result's dtype; float32 unless inference finds another. One of "None", "float16", "float32", "float64". Default: None. */
  def random_normal(loc: Param[Double] = omitted, scale: Param[Double] = omitted, shape: Param[Seq[Long]] = omitted, ctx: Param[Context] = omitted, dtype: Param[String] = omitted): R = call("_random_normal", Seq(), ("loc", loc), ("scale", scale), ("shape", shape), ("ctx", ctx), ("dtype", dtype))

  /** The density of a Dirichlet distribution over the last axis.
    * @param is_log Returns the density's logarithm. Default: false. */
  def random_pdf_dirichlet(sample: NDArray, alpha: NDArray = null, is_log: Param[Boolean] = omitted): R = call("_random_pdf_dirichlet", Seq(sample, alpha), ("is_log", is_log))

  /** The density of an exponential distribution with rate lam.
    * @param is_log Returns the density's logarithm. Default: false. */
  def random_pdf_exponential(sample: NDArray, lam: NDArray = null, is_log: Param[Boolean] = omitted): R = call("_random_pdf_exponential", Seq(sample, lam), ("is_log", is_log))

  /** The density of a gamma distribution with shape alpha and rate beta.
    * @param is_log Returns the density's logarithm. Default: false. */
  def random_pdf_gamma(sample: NDArray, alpha: NDArray = null, beta: NDArray = null, is_log: Param[Boolean] = omitted): R = call("_random_pdf_gamma", Seq(sample, alpha, beta), ("is_log", is_log))

  /** The probability of a count under a negative binomial distribution with mean mu and dispersion alpha.
    * @param is_log Returns the density's logarithm. Default: false. */
  def random_pdf_generalized_negative_binomial(sample: NDArray, mu: NDArray = null, alpha: NDArray = null, is_log: Param[Boolean] = omitted): R = call("_random_pdf_generalized_negative_binomial", Seq(sample, mu, alpha), ("is_log", is_log))

  /** The probability of a number of failures before k successes of probability p.
    * @param is_log Returns the density's logarithm. Default: false. */
  def random_pdf_negative_binomial(sample: NDArray, k: NDArray = null, p: NDArray = null, is_log: Param[Boolean] = omitted): R = call("_random_pdf_negative_binomial", Seq(sample, k, p), ("is_log", is_log))

  /** The density of a normal distribution.
    * @param is_log Returns the density's logarithm. Default: false. */
  def random_pdf_normal(sample: NDArray, mu: NDArray = null, sigma: NDArray = null, is_log: Param[Boolean] = omitted): R = call("_random_pdf_normal", Seq(sample, mu, sigma), ("is_log", is_log))

  /** The probability of a count under a Poisson distribution.
    * @param is_log Returns the density's logarithm. Default: false. */
  def random_pdf_poisson(sample: NDArray, lam: NDArray = null, is_log: Param[Boolean] = omitted): R = call("_random_pdf_poisson", Seq(sample, lam), ("is_log", is_log))

  /** The density of a uniform distribution.
    * @param is_log Returns the density's logarithm. Default: false. */
  def random_pdf_uniform(sample: NDArray, low: NDArray = null, high: NDArray = null, is_log: Param[Boolean] = omitted): R = call("_random_pdf_uniform", Seq(sample, low, high), ("is_log", is_log))

  /** Samples of a Poisson distribution with mean lam.
    * @param lam The mean. Default: 1.
    * @param shape The result's shape. Default: None.
    * @param ctx The device, such as cpu(0), in an imperative call.
    * @param dtype The result's dtype; float32 unless inference finds another. One of "None", "float16", "float32", "float64". Default: None. */
  def random_poisson(lam: Param[Double] = omitted, shape: Param[Seq[Long]] = omitted, ctx: Param[Context] = omitted, dtype: Param[String] = omitted): R = call("_random_poisson", Seq(), ("lam", lam), ("shape", shape), ("ctx", ctx), ("dtype", dtype))

  /** Uniform integers from a half-open interval.
    * @param low The lower bound.
    * @param high The upper bound, which is left out.
    * @param shape The result's shape. Default: None.
    * @param ctx The device, such as cpu(0), in an imperative call.
    * @param dtype The result's dtype; int32 unless inference finds another. One of "None", "int32", "int64". Default: None. */
  def random_randint(low: Param[Long], high: Param[Long], shape: Param[Seq[Long]] = omitted, ctx: Param[Context] = omitted, dtype: Param[String] = omitted): R = call("_random_randint", Seq(), ("low", low), ("high", high), ("shape", shape), ("ctx", ctx), ("dtype", dtype))

  /** Samples of a uniform distribution.
    * @param low The lower bound. Default: 0.
    * @param high The upper bound. Default: 1.
    * @param shape The result's shape. Default: None.
    * @param ctx The device, such as cpu(0), in an imperative call.
    * @param dtype The result's dtype; float32 unless inference finds another. One of "None", "float16", "float32", "float64". Default: None. */
  def random_uniform(low: Param[Double] = omitted, high: Param[Double] = omitted, shape: Param[Seq[Long]] = omitted, ctx: Param[Context] = omitted, dtype: Param[String] = omitted): R = call("_random_uniform", Seq(), ("low", low), ("high", high), ("shape", shape), ("ctx", ctx), ("dtype", dtype))

  /** Samples of a uniform distribution.
    * @param low The lower bound. Default: 0.
    * @param high The upper bound. Default: 1.
    * @param shape The result's shape. Default: None.
    * @param ctx The device, such as cpu(0), in an imperative call.
    * @param dtype The result's dtype; float32 unless inference finds another. One of "None", "float16", "float32", "float64". Default: None. */
  def uniform(low: Param[Double] = omitted, high: Param[Double] = omitted, shape: Param[Seq[Long]] = omitted, ctx: Param[Context] = omitted, dtype: Param[String] = omitted): R = call("_random_uniform", Seq(), ("low", low), ("high", high), ("shape", shape), ("ctx", ctx), ("dtype", dtype))

  /** The flat position of each column of coordinates.
    * @param shape The shape that the positions lie in. Its first size may be -1. Default: None. */
  def ravel_multi_index(data: NDArray, shape: Param[Seq[Long]] = omitted): R = call("_ravel_multi_index", Seq(data), ("shape", shape))

  /** Samples of an exponential distribution with rate lam.
    * @param shape The shape to draw from each distribution. Default: [].
    * @param dtype The result's dtype; float32 unless inference finds another. One of "None", "float16", "float32", "float64". Default: None. */
  def sample_exponential(lam: NDArray, shape: Param[Seq[Long]] = omitted, dtype: Param[String] = omitted): R = call("_sample_exponential", Seq(lam), ("shape", shape), ("dtype", dtype))

  /** Samples of a gamma distribution with shape alpha and scale beta.
    * @param shape The shape to draw from each distribution. Default: [].
    * @param dtype The result's dtype; float32 unless inference finds another. One of "None", "float16", "float32", "float64". Default: None. */
  def sample_gamma(alpha: NDArray, beta: NDArray = null, shape: Param[Seq[Long]] = omitted, dtype: Param[String] = omitted): R = call("_sample_gamma", Seq(alpha, beta), ("shape", shape), ("dtype", dtype))

  /** Samples of a negative binomial distribution with mean mu and dispersion alpha.
    * @param shape The shape to draw from each distribution. Default: [].
    * @param dtype The result's dtype; float32 unless inference finds another. One of "None", "float16", "float32", "float64". Default: None. */
  def sample_generalized_negative_binomial(mu: NDArray, alpha: NDArray = null, shape: Param[Seq[Long]] = omitted, dtype: Param[String] = omitted): R = call("_sample_generalized_negative_binomial", Seq(mu, alpha), ("shape", shape), ("dtype", dtype))

  /** Classes drawn in proportion to the weights along the last axis.
    * @param shape The shape to draw from each distribution. Default: [].
    * @param get_prob Also returns the logarithm of each drawn class's probability, which has a gradient. Default: false.
    * @param dtype The classes' dtype. One of "float16", "float32", "float64", "int32", "uint8". Default: int32. */
  def sample_multinomial(data: NDArray, shape: Param[Seq[Long]] = omitted, get_prob: Param[Boolean] = omitted, dtype: Param[String] = omitted): R = call("_sample_multinomial", Seq(data), ("shape", shape), ("get_prob", get_prob), ("dtype", dtype))

  /** Samples of the number of failures before k successes of probability p.
    * @param shape The shape to draw from each distribution. Default: [].
    * @param dtype The result's dtype; float32 unless inference finds another. One of "None", "float16", "float32", "float64". Default: None. */
  def sample_negative_binomial(k: NDArray, p: NDArray = null, shape: Param[Seq[Long]] = omitted, dtype: Param[String] = omitted): R = call("_sample_negative_binomial", Seq(k, p), ("shape", shape), ("dtype", dtype))

  /** Samples of a normal distribution.
    * @param shape The shape to draw from each distribution. Default: [].
    * @param dtype The result's dtype; float32 unless inference finds another. One of "None", "float16", "float32", "float64". Default: None. */
  def sample_normal(mu: NDArray, sigma: NDArray = null, shape: Param[Seq[Long]] = omitted, dtype: Param[String] = omitted): R = call("_sample_normal", Seq(mu, sigma), ("shape", shape), ("dtype", dtype))

  /** Samples of a Poisson distribution with mean lam.
    * @param shape The shape to draw from each distribution. Default: [].
    * @param dtype The result's dtype; float32 unless inference finds another. One of "None", "float16", "float32", "float64". Default: None. */
  def sample_poisson(lam: NDArray, shape: Param[Seq[Long]] = omitted, dtype: Param[String] = omitted): R = call("_sample_poisson", Seq(lam), ("shape", shape), ("dtype", dtype))

  /** Samples of a uniform distribution.
    * @param shape The shape to draw from each distribution. Default: [].
    * @param dtype The result's dtype; float32 unless inference finds another. One of "None", "float16", "float32", "float64". Default: None. */
  def sample_uniform(low: NDArray, high: NDArray = null, shape: Param[Seq[Long]] = omitted, dtype: Param[String] = omitted): R = call("_sample_uniform", Seq(low, high), ("shape", shape), ("dtype", dtype))

  /** The first axis in a random order. */
  def shuffle(data: NDArray): R = call("_shuffle", Seq(data))

  /** The coordinates of flat positions, on a new first axis.
    * @param shape The shape that the positions lie in. Its first size may be -1. Default: None. */
  def unravel_index(data: NDArray, shape: Param[Seq[Long]] = omitted): R = call("_unravel_index", Seq(data), ("shape", shape))

  /** An array of zeros.
    * @param shape The result's shape. Default: [].
    * @param ctx The device, such as cpu(0), in an imperative call.
    * @param dtype The result's dtype. One of "bfloat16", "bool", "float16", "float32", "float64", "int32", "int64", "int8", "uint8". Default: float32. */
  def zeros(shape: Param[Seq[Long]] = omitted, ctx: Param[Context] = omitted, dtype: Param[String] = omitted): R = call("_zeros", Seq(), ("shape", shape), ("ctx", ctx), ("dtype", dtype))

  /** The absolute value. */
  def abs(data: NDArray): R = call("abs", Seq(data))

  /** A step of Adam.
    * @param lr The learning rate, with the bias correction applied.
    * @param beta1 The decay of the gradient's mean. Default: 0.9.
    * @param beta2 The decay of the mean of its square. Default: 0.999.
    * @param epsilon Keeps the divisor from zero. Default: 1e-08.
    * @param wd The weight decay. Default: 0.
    * @param rescale_grad Scales the gradient first. Default: 1.
    * @param clip_gradient Limits the gradient's magnitude, unless it is negative. Default: -1.
    * @param lazy_update Updates only the rows that a row-sparse gradient has. Default: true. */
  def adam_update(weight: NDArray, grad: NDArray = null, mean: NDArray = null, `var`: NDArray = null, lr: Param[Double], beta1: Param[Double] = omitted, beta2: Param[Double] = omitted, epsilon: Param[Double] = omitted, wd: Param[Double] = omitted, rescale_grad: Param[Double] = omitted, clip_gradient: Param[Double] = omitted, lazy_update: Param[Boolean] = omitted): R = call("adam_update", Seq(weight, grad, mean, `var`), ("lr", lr), ("beta1", beta1), ("beta2", beta2), ("epsilon", epsilon), ("wd", wd), ("rescale_grad", rescale_grad), ("clip_gradient", clip_gradient), ("lazy_update", lazy_update))

  /** The sum of the arrays. */
  def ElementWiseSum(args: Seq[NDArray]): R = call("add_n", args)

  /** The sum of the arrays. */
  def add_n(args: Seq[NDArray]): R = call("add_n", args)

  /** 1 if no element is infinite or NaN, else 0.
    * @param init_output If false, the answer is 0 also when the given output was 0. Default: true. */
  def all_finite(data: NDArray, init_output: Param[Boolean] = omitted): R = call("all_finite", Seq(data), ("init_output", init_output))

  /** Converts a float32 or half array to another dtype.
    * @param dtype The result's dtype, if the input is converted. One of "bfloat16", "float16", "float32", "float64", "int32", "int64", "int8", "uint8". */
  def amp_cast(data: NDArray, dtype: Param[String]): R = call("amp_cast", Seq(data), ("dtype", dtype))

  /** Converts float32 and half arrays to the widest of their dtypes.
    * @param num_outputs The number of inputs, and of outputs.
    * @param cast_narrow Chooses the narrowest dtype instead of the widest. Default: false. */
  def amp_multicast(data: Seq[NDArray], num_outputs: Param[Long], cast_narrow: Param[Boolean] = omitted): R = call("amp_multicast", data, ("num_outputs", num_outputs), ("cast_narrow", cast_narrow))

  /** The inverse cosine, in radians. */
  def arccos(data: NDArray): R = call("arccos", Seq(data))

  /** The inverse hyperbolic cosine. */
  def arccosh(data: NDArray): R = call("arccosh", Seq(data))

  /** The inverse sine, in radians. */
  def arcsin(data: NDArray): R = call("arcsin", Seq(data))

  /** The inverse hyperbolic sine. */
  def arcsinh(data: NDArray): R = call("arcsinh", Seq(data))

  /** The inverse tangent, in radians. */
  def arctan(data: NDArray): R = call("arctan", Seq(data))

  /** The inverse hyperbolic tangent. */
  def arctanh(data: NDArray): R = call("arctanh", Seq(data))

  /** The position of the first maximum along an axis.
    * @param axis The axis to search; the flattened array if None. Default: None.
    * @param keepdims Keeps the reduced axis, with size 1. Default: false. */
  def argmax(data: NDArray, axis: Param[Long] = omitted, keepdims: Param[Boolean] = omitted): R = call("argmax", Seq(data), ("axis", axis), ("keepdims", keepdims))

  /** The position of the first maximum along axis 1. */
  def argmax_channel(data: NDArray): R = call("argmax_channel", Seq(data))

  /** The position of the first minimum along an axis.
    * @param axis The axis to search; the flattened array if None. Default: None.
    * @param keepdims Keeps the reduced axis, with size 1. Default: false. */
  def argmin(data: NDArray, axis: Param[Long] = omitted, keepdims: Param[Boolean] = omitted): R = call("argmin", Seq(data), ("axis", axis), ("keepdims", keepdims))

  /** The positions that put the elements in order along an axis.
    * @param axis The axis to sort along; the flattened array if None. Default: -1.
    * @param is_ascend Puts the smallest first. Default: true.
    * @param dtype The positions' dtype. One of "float16", "float32", "float64", "int32", "int64", "uint8". Default: float32. */
  def argsort(data: NDArray, axis: Param[Long] = omitted, is_ascend: Param[Boolean] = omitted, dtype: Param[String] = omitted): R = call("argsort", Seq(data), ("axis", axis), ("is_ascend", is_ascend), ("dtype", dtype))

  /** The products of two stacks of matrices.
    * @param transpose_a Sums over the first axis of lhs, or for a stack transposes its matrices. Default: false.
    * @param transpose_b Sums over the last axis of rhs, or for a stack transposes its matrices. Default: false.
    * @param forward_stype The result's storage type. One of None, "csr", "default", "row_sparse". Default: None. */
  def batch_dot(lhs: NDArray, rhs: NDArray = null, transpose_a: Param[Boolean] = omitted, transpose_b: Param[Boolean] = omitted, forward_stype: Param[String] = omitted): R = call("batch_dot", Seq(lhs, rhs), ("transpose_a", transpose_a), ("transpose_b", transpose_b), ("forward_stype", forward_stype))

  /** One element of each line along the last axis. */
  def batch_take(a: NDArray, indices: NDArray = null): R = call("batch_take", Seq(a, indices))

  /** The sum. */
  def broadcast_add(lhs: NDArray, rhs: NDArray = null): R = call("broadcast_add", Seq(lhs, rhs))

  /** The sum. */
  def broadcast_plus(lhs: NDArray, rhs: NDArray = null): R = call("broadcast_add", Seq(lhs, rhs))

  /** Stretches the given axes of size 1.
    * @param axis The axes to stretch, each of size 1. Default: [].
    * @param size Their new sizes. Default: []. */
  def broadcast_axes(data: NDArray, axis: Param[Seq[Long]] = omitted, size: Param[Seq[Long]] = omitted): R = call("broadcast_axis", Seq(data), ("axis", axis), ("size", size))

  /** Stretches the given axes of size 1.
    * @param axis The axes to stretch, each of size 1. Default: [].
    * @param size Their new sizes. Default: []. */
  def broadcast_axis(data: NDArray, axis: Param[Seq[Long]] = omitted, size: Param[Seq[Long]] = omitted): R = call("broadcast_axis", Seq(data), ("axis", axis), ("size", size))

  /** The quotient; integers truncate. */
  def broadcast_div(lhs: NDArray, rhs: NDArray = null): R = call("broadcast_div", Seq(lhs, rhs))

  /** 1 where the two are equal, else 0. */
  def broadcast_equal(lhs: NDArray, rhs: NDArray = null): R = call("broadcast_equal", Seq(lhs, rhs))

  /** 1 where the first is greater, else 0. */
  def broadcast_greater(lhs: NDArray, rhs: NDArray = null): R = call("broadcast_greater", Seq(lhs, rhs))

  /** 1 where the first is greater or equal, else 0. */
  def broadcast_greater_equal(lhs: NDArray, rhs: NDArray = null): R = call("broadcast_greater_equal", Seq(lhs, rhs))

  /** The hypotenuse of two legs. */
  def broadcast_hypot(lhs: NDArray, rhs: NDArray = null): R = call("broadcast_hypot", Seq(lhs, rhs))

  /** 1 where the first is less, else 0. */
  def broadcast_lesser(lhs: NDArray, rhs: NDArray = null): R = call("broadcast_lesser", Seq(lhs, rhs))

  /** 1 where the first is less or equal, else 0. */
  def broadcast_lesser_equal(lhs: NDArray, rhs: NDArray = null): R = call("broadcast_lesser_equal", Seq(lhs, rhs))

  /** Stretches axes of lhs to the sizes of rhs.
    * @param lhs_axes The axes of lhs to stretch; all of them if None. Default: None.
    * @param rhs_axes The axes of rhs that give their sizes. Default: None. */
  def broadcast_like(lhs: NDArray, rhs: NDArray = null, lhs_axes: Param[Seq[Long]] = omitted, rhs_axes: Param[Seq[Long]] = omitted): R = call("broadcast_like", Seq(lhs, rhs), ("lhs_axes", lhs_axes), ("rhs_axes", rhs_axes))

  /** 1 where both are nonzero, else 0. */
  def broadcast_logical_and(lhs: NDArray, rhs: NDArray = null): R = call("broadcast_logical_and", Seq(lhs, rhs))

  /** 1 where either is nonzero, else 0. */
  def broadcast_logical_or(lhs: NDArray, rhs: NDArray = null): R = call("broadcast_logical_or", Seq(lhs, rhs))

  /** 1 where exactly one is nonzero, else 0. */
  def broadcast_logical_xor(lhs: NDArray, rhs: NDArray = null): R = call("broadcast_logical_xor", Seq(lhs, rhs))

  /** The larger of the two. */
  def broadcast_maximum(lhs: NDArray, rhs: NDArray = null): R = call("broadcast_maximum", Seq(lhs, rhs))

  /** The smaller of the two. */
  def broadcast_minimum(lhs: NDArray, rhs: NDArray = null): R = call("broadcast_minimum", Seq(lhs, rhs))

  /** The remainder, with the divisor's sign. */
  def broadcast_mod(lhs: NDArray, rhs: NDArray = null): R = call("broadcast_mod", Seq(lhs, rhs))

  /** The product. */
  def broadcast_mul(lhs: NDArray, rhs: NDArray = null): R = call("broadcast_mul", Seq(lhs, rhs))

  /** 1 where the two differ, else 0. */
  def broadcast_not_equal(lhs: NDArray, rhs: NDArray = null): R = call("broadcast_not_equal", Seq(lhs, rhs))

  /** The power. */
  def broadcast_power(lhs: NDArray, rhs: NDArray = null): R = call("broadcast_power", Seq(lhs, rhs))

  /** The difference. */
  def broadcast_minus(lhs: NDArray, rhs: NDArray = null): R = call("broadcast_sub", Seq(lhs, rhs))

  /** The difference. */
  def broadcast_sub(lhs: NDArray, rhs: NDArray = null): R = call("broadcast_sub", Seq(lhs, rhs))

  /** Stretches axes of size 1 to a shape.
    * @param shape The result's shape, where 0 keeps the input's size. Default: []. */
  def broadcast_to(data: NDArray, shape: Param[Seq[Long]] = omitted): R = call("broadcast_to", Seq(data), ("shape", shape))

  /** Converts to another storage type.
    * @param stype The result's storage type. One of "csr", "default", "row_sparse". */
  def cast_storage(data: NDArray, stype: Param[String]): R = call("cast_storage", Seq(data), ("stype", stype))

  /** The cube root. */
  def cbrt(data: NDArray): R = call("cbrt", Seq(data))

  /** Rounds up. */
  def ceil(data: NDArray): R = call("ceil", Seq(data))

  /** Limits each element to an interval.
    * @param a_min The lower bound.
    * @param a_max The upper bound. */
  def clip(data: NDArray, a_min: Param[Double], a_max: Param[Double]): R = call("clip", Seq(data), ("a_min", a_min), ("a_max", a_max))

  /** Adds each column into its window of an image.
    * @param output_size The result's spatial sizes.
    * @param kernel The window's size along 1, 2 or 3 spatial axes.
    * @param stride The distance between windows; 1 by default. Default: [].
    * @param dilate The distance between a window's taps; 1 by default. Default: [].
    * @param pad The positions cut from both sides. Default: []. */
  def col2im(data: NDArray, output_size: Param[Seq[Long]], kernel: Param[Seq[Long]], stride: Param[Seq[Long]] = omitted, dilate: Param[Seq[Long]] = omitted, pad: Param[Seq[Long]] = omitted): R = call("col2im", Seq(data), ("output_size", output_size), ("kernel", kernel), ("stride", stride), ("dilate", dilate), ("pad", pad))

  /** The cosine, of radians. */
  def cos(data: NDArray): R = call("cos", Seq(data))

  /** The hyperbolic cosine. */
  def cosh(data: NDArray): R = call("cosh", Seq(data))

  /** Radians as degrees. */
  def degrees(data: NDArray): R = call("degrees", Seq(data))

  /** Spreads channels over blocks of positions.
    * @param block_size The side of each block. */
  def depth_to_space(data: NDArray, block_size: Param[Long]): R = call("depth_to_space", Seq(data), ("block_size", block_size))

  /** A diagonal of the array, or a matrix with a vector as its diagonal.
    * @param k How far above the main diagonal it lies. Default: 0.
    * @param axis1 The axis of the rows. Default: 0.
    * @param axis2 The axis of the columns. Default: 1. */
  def diag(data: NDArray, k: Param[Long] = omitted, axis1: Param[Long] = omitted, axis2: Param[Long] = omitted): R = call("diag", Seq(data), ("k", k), ("axis1", axis1), ("axis2", axis2))

  /** Sums products over the last axis of lhs and the first of rhs.
    * @param transpose_a Sums over the first axis of lhs, or for a stack transposes its matrices. Default: false.
    * @param transpose_b Sums over the last axis of rhs, or for a stack transposes its matrices. Default: false.
    * @param forward_stype The result's storage type. One of None, "csr", "default", "row_sparse". Default: None. */
  def dot(lhs: NDArray, rhs: NDArray = null, transpose_a: Param[Boolean] = omitted, transpose_b: Param[Boolean] = omitted, forward_stype: Param[String] = omitted): R = call("dot", Seq(lhs, rhs), ("transpose_a", transpose_a), ("transpose_b", transpose_b), ("forward_stype", forward_stype))

  /** The sum. */
  def elemwise_add(lhs: NDArray, rhs: NDArray = null): R = call("elemwise_add", Seq(lhs, rhs))

  /** The quotient; integers truncate. */
  def elemwise_div(lhs: NDArray, rhs: NDArray = null): R = call("elemwise_div", Seq(lhs, rhs))

  /** The product. */
  def elemwise_mul(lhs: NDArray, rhs: NDArray = null): R = call("elemwise_mul", Seq(lhs, rhs))

  /** The difference. */
  def elemwise_sub(lhs: NDArray, rhs: NDArray = null): R = call("elemwise_sub", Seq(lhs, rhs))

  /** The error function. */
  def erf(data: NDArray): R = call("erf", Seq(data))

  /** The inverse of the error function. */
  def erfinv(data: NDArray): R = call("erfinv", Seq(data))

  /** The exponential. */
  def exp(data: NDArray): R = call("exp", Seq(data))

  /** Inserts an axis of size 1.
    * @param axis The new axis's position in the result. */
  def expand_dims(data: NDArray, axis: Param[Long]): R = call("expand_dims", Seq(data), ("axis", axis))

  /** exp(x) - 1, accurate near zero. */
  def expm1(data: NDArray): R = call("expm1", Seq(data))

  /** lhs, with element rhs[i] of row i set to mhs[i]. */
  def fill_element_0index(lhs: NDArray, mhs: NDArray = null, rhs: NDArray = null): R = call("fill_element_0index", Seq(lhs, mhs, rhs))

  /** Rounds towards zero. */
  def fix(data: NDArray): R = call("fix", Seq(data))

  /** Rounds down. */
  def floor(data: NDArray): R = call("floor", Seq(data))

  /** A step of Follow the Moving Leader.
    * @param lr The learning rate.
    * @param beta1 The decay of the gradient's mean. Default: 0.6.
    * @param beta2 The decay of the mean of its square. Default: 0.999.
    * @param epsilon Keeps the divisor from zero. Default: 1e-08.
    * @param t The number of this step, from 1.
    * @param wd The weight decay. Default: 0.
    * @param rescale_grad Scales the gradient first. Default: 1.
    * @param clip_grad Limits the gradient's magnitude, unless it is negative. Default: -1. */
  def ftml_update(weight: NDArray, grad: NDArray = null, d: NDArray = null, v: NDArray = null, z: NDArray = null, lr: Param[Double], beta1: Param[Double] = omitted, beta2: Param[Double] = omitted, epsilon: Param[Double] = omitted, t: Param[Long], wd: Param[Double] = omitted, rescale_grad: Param[Double] = omitted, clip_grad: Param[Double] = omitted): R = call("ftml_update", Seq(weight, grad, d, v, z), ("lr", lr), ("beta1", beta1), ("beta2", beta2), ("epsilon", epsilon), ("t", t), ("wd", wd), ("rescale_grad", rescale_grad), ("clip_grad", clip_grad))

  /** A step of FTRL-Proximal.
    * @param lr The learning rate.
    * @param lamda1 The strength of the L1 penalty. Default: 0.01.
    * @param beta Smooths each element's learning rate. Default: 1.
    * @param wd The weight decay. Default: 0.
    * @param rescale_grad Scales the gradient first. Default: 1.
    * @param clip_gradient Limits the gradient's magnitude, unless it is negative. Default: -1. */
  def ftrl_update(weight: NDArray, grad: NDArray = null, z: NDArray = null, n: NDArray = null, lr: Param[Double], lamda1: Param[Double] = omitted, beta: Param[Double] = omitted, wd: Param[Double] = omitted, rescale_grad: Param[Double] = omitted, clip_gradient: Param[Double] = omitted): R = call("ftrl_update", Seq(weight, grad, z, n), ("lr", lr), ("lamda1", lamda1), ("beta", beta), ("wd", wd), ("rescale_grad", rescale_grad), ("clip_gradient", clip_gradient))

  /** The gamma function. */
  def gamma(data: NDArray): R = call("gamma", Seq(data))

  /** log(abs(gamma(x))). */
  def gammaln(data: NDArray): R = call("gammaln", Seq(data))

  /** The slices at coordinates on the leading axes. */
  def gather_nd(data: NDArray, indices: NDArray = null): R = call("gather_nd", Seq(data, indices))

  /** A straight line, limited to [0, 1].
    * @param alpha The slope. Default: 0.2.
    * @param beta The value at zero. Default: 0.5. */
  def hard_sigmoid(data: NDArray, alpha: Param[Double] = omitted, beta: Param[Double] = omitted): R = call("hard_sigmoid", Seq(data), ("alpha", alpha), ("beta", beta))

  /** Each window of an image as a column.
    * @param kernel The window's size along 1, 2 or 3 spatial axes.
    * @param stride The distance between windows; 1 by default. Default: [].
    * @param dilate The distance between a window's taps; 1 by default. Default: [].
    * @param pad The zeros added on both sides. Default: []. */
  def im2col(data: NDArray, kernel: Param[Seq[Long]], stride: Param[Seq[Long]] = omitted, dilate: Param[Seq[Long]] = omitted, pad: Param[Seq[Long]] = omitted): R = call("im2col", Seq(data), ("kernel", kernel), ("stride", stride), ("dilate", dilate), ("pad", pad))

  /** The Kronecker product of the matrices, column by column. */
  def khatri_rao(args: Seq[NDArray]): R = call("khatri_rao", args)

  /** The direction of a step of LAMB.
    * @param beta1 The decay of the gradient's mean. Default: 0.9.
    * @param beta2 The decay of the mean of its square. Default: 0.999.
    * @param epsilon Keeps the divisor from zero. Default: 1e-06.
    * @param t The number of this step, from 1.
    * @param bias_correction Corrects the running averages for having started at zero. Default: true.
    * @param wd The weight decay.
    * @param rescale_grad Scales the gradient first. Default: 1.
    * @param clip_gradient Limits the gradient's magnitude, unless it is negative. Default: -1. */
  def lamb_update_phase1(weight: NDArray, grad: NDArray = null, mean: NDArray = null, `var`: NDArray = null, beta1: Param[Double] = omitted, beta2: Param[Double] = omitted, epsilon: Param[Double] = omitted, t: Param[Long], bias_correction: Param[Boolean] = omitted, wd: Param[Double], rescale_grad: Param[Double] = omitted, clip_gradient: Param[Double] = omitted): R = call("lamb_update_phase1", Seq(weight, grad, mean, `var`), ("beta1", beta1), ("beta2", beta2), ("epsilon", epsilon), ("t", t), ("bias_correction", bias_correction), ("wd", wd), ("rescale_grad", rescale_grad), ("clip_gradient", clip_gradient))

  /** A step of LAMB along g, given the norms of weight and g.
    * @param lr The learning rate.
    * @param lower_bound The least that the weight's norm counts as, unless it is negative. Default: -1.
    * @param upper_bound The most that it counts as, unless it is negative. Default: -1. */
  def lamb_update_phase2(weight: NDArray, g: NDArray = null, r1: NDArray = null, r2: NDArray = null, lr: Param[Double], lower_bound: Param[Double] = omitted, upper_bound: Param[Double] = omitted): R = call("lamb_update_phase2", Seq(weight, g, r1, r2), ("lr", lr), ("lower_bound", lower_bound), ("upper_bound", upper_bound))

  /** The natural logarithm. */
  def log(data: NDArray): R = call("log", Seq(data))

  /** The logarithm to base 10. */
  def log10(data: NDArray): R = call("log10", Seq(data))

  /** log(1 + x), accurate near zero. */
  def log1p(data: NDArray): R = call("log1p", Seq(data))

  /** The logarithm to base 2. */
  def log2(data: NDArray): R = call("log2", Seq(data))

  /** The logarithm of softmax, computed stably.
    * @param axis The axis that sums to 1. Default: -1.
    * @param temperature Divides the data first. Default: None.
    * @param dtype The result's dtype, if it is not the input's. One of None, "float16", "float32", "float64". Default: None.
    * @param use_length Takes each line's length from a second input; positions past it give 0. Default: false. */
  def log_softmax(data: NDArray, axis: Param[Long] = omitted, temperature: Param[Double] = omitted, dtype: Param[String] = omitted, use_length: Param[Boolean] = omitted): R = call("log_softmax", Seq(data), ("axis", axis), ("temperature", temperature), ("dtype", dtype), ("use_length", use_length))

  /** 1 for zero, and 0 for anything else. */
  def logical_not(data: NDArray): R = call("logical_not", Seq(data))

  /** The data, as a loss: its gradient is 1. */
  def make_loss(data: NDArray): R = call("make_loss", Seq(data))

  /** The maximum along axes.
    * @param axis The axes to reduce; all of them if none is given. Default: None.
    * @param keepdims Keeps the reduced axes, with size 1. Default: false.
    * @param exclude Reduces the axes that are not in `axis` instead. Default: false. */
  def max(data: NDArray, axis: Param[Seq[Long]] = omitted, keepdims: Param[Boolean] = omitted, exclude: Param[Boolean] = omitted): R = call("max", Seq(data), ("axis", axis), ("keepdims", keepdims), ("exclude", exclude))

  /** The maximum along axes.
    * @param axis The axes to reduce; all of them if none is given. Default: None.
    * @param keepdims Keeps the reduced axes, with size 1. Default: false.
    * @param exclude Reduces the axes that are not in `axis` instead. Default: false. */
  def max_axis(data: NDArray, axis: Param[Seq[Long]] = omitted, keepdims: Param[Boolean] = omitted, exclude: Param[Boolean] = omitted): R = call("max", Seq(data), ("axis", axis), ("keepdims", keepdims), ("exclude", exclude))

  /** The mean along axes.
    * @param axis The axes to reduce; all of them if none is given. Default: None.
    * @param keepdims Keeps the reduced axes, with size 1. Default: false.
    * @param exclude Reduces the axes that are not in `axis` instead. Default: false. */
  def mean(data: NDArray, axis: Param[Seq[Long]] = omitted, keepdims: Param[Boolean] = omitted, exclude: Param[Boolean] = omitted): R = call("mean", Seq(data), ("axis", axis), ("keepdims", keepdims), ("exclude", exclude))

  /** The minimum along axes.
    * @param axis The axes to reduce; all of them if none is given. Default: None.
    * @param keepdims Keeps the reduced axes, with size 1. Default: false.
    * @param exclude Reduces the axes that are not in `axis` instead. Default: false. */
  def min(data: NDArray, axis: Param[Seq[Long]] = omitted, keepdims: Param[Boolean] = omitted, exclude: Param[Boolean] = omitted): R = call("min", Seq(data), ("axis", axis), ("keepdims", keepdims), ("exclude", exclude))

  /** The minimum along axes.
    * @param axis The axes to reduce; all of them if none is given. Default: None.
    * @param keepdims Keeps the reduced axes, with size 1. Default: false.
    * @param exclude Reduces the axes that are not in `axis` instead. Default: false. */
  def min_axis(data: NDArray, axis: Param[Seq[Long]] = omitted, keepdims: Param[Boolean] = omitted, exclude: Param[Boolean] = omitted): R = call("min", Seq(data), ("axis", axis), ("keepdims", keepdims), ("exclude", exclude))

  /** The mean and the variance along axes.
    * @param axes The axes to reduce; all of them if none is given. Default: None.
    * @param keepdims Keeps the reduced axes, with size 1. Default: false. */
  def moments(data: NDArray, axes: Param[Seq[Long]] = omitted, keepdims: Param[Boolean] = omitted): R = call("moments", Seq(data), ("axes", axes), ("keepdims", keepdims))

  /** The direction of a step of LAMB.
    * @param beta1 The decay of the gradient's mean. Default: 0.9.
    * @param beta2 The decay of the mean of its square. Default: 0.999.
    * @param epsilon Keeps the divisor from zero. Default: 1e-06.
    * @param t The number of this step, from 1.
    * @param bias_correction Corrects the running averages for having started at zero. Default: true.
    * @param wd The weight decay.
    * @param rescale_grad Scales the gradient first. Default: 1.
    * @param clip_gradient Limits the gradient's magnitude, unless it is negative. Default: -1. */
  def mp_lamb_update_phase1(weight: NDArray, grad: NDArray = null, mean: NDArray = null, `var`: NDArray = null, weight32: NDArray = null, beta1: Param[Double] = omitted, beta2: Param[Double] = omitted, epsilon: Param[Double] = omitted, t: Param[Long], bias_correction: Param[Boolean] = omitted, wd: Param[Double], rescale_grad: Param[Double] = omitted, clip_gradient: Param[Double] = omitted): R = call("mp_lamb_update_phase1", Seq(weight, grad, mean, `var`, weight32), ("beta1", beta1), ("beta2", beta2), ("epsilon", epsilon), ("t", t), ("bias_correction", bias_correction), ("wd", wd), ("rescale_grad", rescale_grad), ("clip_gradient", clip_gradient))

  /** A step of LAMB along g, given the norms of weight and g.
    * @param lr The learning rate.
    * @param lower_bound The least that the weight's norm counts as, unless it is negative. Default: -1.
    * @param upper_bound The most that it counts as, unless it is negative. Default: -1. */
  def mp_lamb_update_phase2(weight: NDArray, g: NDArray = null, r1: NDArray = null, r2: NDArray = null, weight32: NDArray = null, lr: Param[Double], lower_bound: Param[Double] = omitted, upper_bound: Param[Double] = omitted): R = call("mp_lamb_update_phase2", Seq(weight, g, r1, r2, weight32), ("lr", lr), ("lower_bound", lower_bound), ("upper_bound", upper_bound))

  /** A step of Nesterov's accelerated gradient.
    * @param lr The learning rate.
    * @param momentum The share of the last step that is repeated. Default: 0.
    * @param wd The weight decay. Default: 0.
    * @param rescale_grad Scales the gradient first. Default: 1.
    * @param clip_gradient Limits the gradient's magnitude, unless it is negative. Default: -1. */
  def mp_nag_mom_update(weight: NDArray, grad: NDArray = null, mom: NDArray = null, weight32: NDArray = null, lr: Param[Double], momentum: Param[Double] = omitted, wd: Param[Double] = omitted, rescale_grad: Param[Double] = omitted, clip_gradient: Param[Double] = omitted): R = call("mp_nag_mom_update", Seq(weight, grad, mom, weight32), ("lr", lr), ("momentum", momentum), ("wd", wd), ("rescale_grad", rescale_grad), ("clip_gradient", clip_gradient))

  /** A step of stochastic gradient descent.
    * @param lr The learning rate.
    * @param momentum The share of the last step that is repeated. Default: 0.
    * @param wd The weight decay. Default: 0.
    * @param rescale_grad Scales the gradient first. Default: 1.
    * @param clip_gradient Limits the gradient's magnitude, unless it is negative. Default: -1.
    * @param lazy_update Updates only the rows that a row-sparse gradient has. Default: true. */
  def mp_sgd_mom_update(weight: NDArray, grad: NDArray = null, mom: NDArray = null, weight32: NDArray = null, lr: Param[Double], momentum: Param[Double] = omitted, wd: Param[Double] = omitted, rescale_grad: Param[Double] = omitted, clip_gradient: Param[Double] = omitted, lazy_update: Param[Boolean] = omitted): R = call("mp_sgd_mom_update", Seq(weight, grad, mom, weight32), ("lr", lr), ("momentum", momentum), ("wd", wd), ("rescale_grad", rescale_grad), ("clip_gradient", clip_gradient), ("lazy_update", lazy_update))

  /** A step of stochastic gradient descent.
    * @param lr The learning rate.
    * @param wd The weight decay. Default: 0.
    * @param rescale_grad Scales the gradient first. Default: 1.
    * @param clip_gradient Limits the gradient's magnitude, unless it is negative. Default: -1.
    * @param lazy_update Updates only the rows that a row-sparse gradient has. Default: true. */
  def mp_sgd_update(weight: NDArray, grad: NDArray = null, weight32: NDArray = null, lr: Param[Double], wd: Param[Double] = omitted, rescale_grad: Param[Double] = omitted, clip_gradient: Param[Double] = omitted, lazy_update: Param[Boolean] = omitted): R = call("mp_sgd_update", Seq(weight, grad, weight32), ("lr", lr), ("wd", wd), ("rescale_grad", rescale_grad), ("clip_gradient", clip_gradient), ("lazy_update", lazy_update))

  /** 1 if no element is infinite or NaN, else 0.
    * @param num_arrays The number of inputs. Default: 1.
    * @param init_output If false, the answer is 0 also when the given output was 0. Default: true. */
  def multi_all_finite(data: Seq[NDArray], num_arrays: Param[Long] = omitted, init_output: Param[Boolean] = omitted): R = call("multi_all_finite", data, ("num_arrays", num_arrays), ("init_output", init_output))

  /** The learning rates that LARS gives to several weights.
    * @param eta The trust coefficient.
    * @param eps Keeps the divisor from zero.
    * @param rescale_grad Scales the gradient first. Default: 1. */
  def multi_lars(lrs: NDArray, weights_sum_sq: NDArray = null, grads_sum_sq: NDArray = null, wds: NDArray = null, eta: Param[Double], eps: Param[Double], rescale_grad: Param[Double] = omitted): R = call("multi_lars", Seq(lrs, weights_sum_sq, grads_sum_sq, wds), ("eta", eta), ("eps", eps), ("rescale_grad", rescale_grad))

  /** A step of stochastic gradient descent for several weights.
    * @param lrs The learning rate of each weight.
    * @param wds The decay of each weight.
    * @param momentum The share of the last step that is repeated. Default: 0.
    * @param rescale_grad Scales the gradients first. Default: 1.
    * @param clip_gradient Limits the gradients' magnitude, unless it is negative. Default: -1.
    * @param num_weights The number of weights. Default: 1. */
  def multi_mp_sgd_mom_update(data: Seq[NDArray], lrs: Param[Seq[Double]], wds: Param[Seq[Double]], momentum: Param[Double] = omitted, rescale_grad: Param[Double] = omitted, clip_gradient: Param[Double] = omitted, num_weights: Param[Long] = omitted): R = call("multi_mp_sgd_mom_update", data, ("lrs", lrs), ("wds", wds), ("momentum", momentum), ("rescale_grad", rescale_grad), ("clip_gradient", clip_gradient), ("num_weights", num_weights))

  /** A step of stochastic gradient descent for several weights.
    * @param lrs The learning rate of each weight.
    * @param wds The decay of each weight.
    * @param rescale_grad Scales the gradients first. Default: 1.
    * @param clip_gradient Limits the gradients' magnitude, unless it is negative. Default: -1.
    * @param num_weights The number of weights. Default: 1. */
  def multi_mp_sgd_update(data: Seq[NDArray], lrs: Param[Seq[Double]], wds: Param[Seq[Double]], rescale_grad: Param[Double] = omitted, clip_gradient: Param[Double] = omitted, num_weights: Param[Long] = omitted): R = call("multi_mp_sgd_update", data, ("lrs", lrs), ("wds", wds), ("rescale_grad", rescale_grad), ("clip_gradient", clip_gradient), ("num_weights", num_weights))

  /** A step of stochastic gradient descent for several weights.
    * @param lrs The learning rate of each weight.
    * @param wds The decay of each weight.
    * @param momentum The share of the last step that is repeated. Default: 0.
    * @param rescale_grad Scales the gradients first. Default: 1.
    * @param clip_gradient Limits the gradients' magnitude, unless it is negative. Default: -1.
    * @param num_weights The number of weights. Default: 1. */
  def multi_sgd_mom_update(data: Seq[NDArray], lrs: Param[Seq[Double]], wds: Param[Seq[Double]], momentum: Param[Double] = omitted, rescale_grad: Param[Double] = omitted, clip_gradient: Param[Double] = omitted, num_weights: Param[Long] = omitted): R = call("multi_sgd_mom_update", data, ("lrs", lrs), ("wds", wds), ("momentum", momentum), ("rescale_grad", rescale_grad), ("clip_gradient", clip_gradient), ("num_weights", num_weights))

  /** A step of stochastic gradient descent for several weights.
    * @param lrs The learning rate of each weight.
    * @param wds The decay of each weight.
    * @param rescale_grad Scales the gradients first. Default: 1.
    * @param clip_gradient Limits the gradients' magnitude, unless it is negative. Default: -1.
    * @param num_weights The number of weights. Default: 1. */
  def multi_sgd_update(data: Seq[NDArray], lrs: Param[Seq[Double]], wds: Param[Seq[Double]], rescale_grad: Param[Double] = omitted, clip_gradient: Param[Double] = omitted, num_weights: Param[Long] = omitted): R = call("multi_sgd_update", data, ("lrs", lrs), ("wds", wds), ("rescale_grad", rescale_grad), ("clip_gradient", clip_gradient), ("num_weights", num_weights))

  /** Each array's sum of squares, as float32.
    * @param num_arrays The number of inputs. */
  def multi_sum_sq(data: Seq[NDArray], num_arrays: Param[Long]): R = call("multi_sum_sq", data, ("num_arrays", num_arrays))

  /** A step of Nesterov's accelerated gradient.
    * @param lr The learning rate.
    * @param momentum The share of the last step that is repeated. Default: 0.
    * @param wd The weight decay. Default: 0.
    * @param rescale_grad Scales the gradient first. Default: 1.
    * @param clip_gradient Limits the gradient's magnitude, unless it is negative. Default: -1. */
  def nag_mom_update(weight: NDArray, grad: NDArray = null, mom: NDArray = null, lr: Param[Double], momentum: Param[Double] = omitted, wd: Param[Double] = omitted, rescale_grad: Param[Double] = omitted, clip_gradient: Param[Double] = omitted): R = call("nag_mom_update", Seq(weight, grad, mom), ("lr", lr), ("momentum", momentum), ("wd", wd), ("rescale_grad", rescale_grad), ("clip_gradient", clip_gradient))

  /** The product along axes, leaving out NaN.
    * @param axis The axes to reduce; all of them if none is given. Default: None.
    * @param keepdims Keeps the reduced axes, with size 1. Default: false.
    * @param exclude Reduces the axes that are not in `axis` instead. Default: false. */
  def nanprod(data: NDArray, axis: Param[Seq[Long]] = omitted, keepdims: Param[Boolean] = omitted, exclude: Param[Boolean] = omitted): R = call("nanprod", Seq(data), ("axis", axis), ("keepdims", keepdims), ("exclude", exclude))

  /** The sum along axes, leaving out NaN.
    * @param axis The axes to reduce; all of them if none is given. Default: None.
    * @param keepdims Keeps the reduced axes, with size 1. Default: false.
    * @param exclude Reduces the axes that are not in `axis` instead. Default: false. */
  def nansum(data: NDArray, axis: Param[Seq[Long]] = omitted, keepdims: Param[Boolean] = omitted, exclude: Param[Boolean] = omitted): R = call("nansum", Seq(data), ("axis", axis), ("keepdims", keepdims), ("exclude", exclude))

  /** -x. */
  def negative(data: NDArray): R = call("negative", Seq(data))

  /** The L1 or L2 norm along axes.
    * @param ord 1 or 2. Default: 2.
    * @param axis The axes to reduce; all of them if none is given. Default: None.
    * @param out_dtype The result's dtype, if it is not the input's. One of None, "float16", "float32", "float64", "int32", "int64", "int8". Default: None.
    * @param keepdims Keeps the reduced axes, with size 1. Default: false. */
  def norm(data: NDArray, ord: Param[Long] = omitted, axis: Param[Seq[Long]] = omitted, out_dtype: Param[String] = omitted, keepdims: Param[Boolean] = omitted): R = call("norm", Seq(data), ("ord", ord), ("axis", axis), ("out_dtype", out_dtype), ("keepdims", keepdims))

  /** For each index, a vector that marks its position.
    * @param depth The length of the new last axis.
    * @param on_value The value at each index. Default: 1.
    * @param off_value The value everywhere else. Default: 0.
    * @param dtype The result's dtype. One of "bfloat16", "float16", "float32", "float64", "int32", "int64", "int8", "uint8". Default: float32. */
  def one_hot(indices: NDArray, depth: Param[Long], on_value: Param[Double] = omitted, off_value: Param[Double] = omitted, dtype: Param[String] = omitted): R = call("one_hot", Seq(indices), ("depth", depth), ("on_value", on_value), ("off_value", off_value), ("dtype", dtype))

  /** Ones in the array's shape and dtype. */
  def ones_like(data: NDArray): R = call("ones_like", Seq(data))

  /** One element of each line along an axis.
    * @param axis The axis to select along. Default: -1.
    * @param keepdims Keeps that axis, with size 1. Default: false.
    * @param mode What becomes of an index that is out of range. One of "clip", "wrap". Default: clip. */
  def choose_element_0index(data: NDArray, index: NDArray = null, axis: Param[Long] = omitted, keepdims: Param[Boolean] = omitted, mode: Param[String] = omitted): R = call("pick", Seq(data, index), ("axis", axis), ("keepdims", keepdims), ("mode", mode))

  /** One element of each line along an axis.
    * @param axis The axis to select along. Default: -1.
    * @param keepdims Keeps that axis, with size 1. Default: false.
    * @param mode What becomes of an index that is out of range. One of "clip", "wrap". Default: clip. */
  def pick(data: NDArray, index: NDArray = null, axis: Param[Long] = omitted, keepdims: Param[Boolean] = omitted, mode: Param[String] = omitted): R = call("pick", Seq(data, index), ("axis", axis), ("keepdims", keepdims), ("mode", mode))

  /** A step of stochastic gradient descent for several weights, with rates and decays in arrays.
    * @param momentum The share of the last step that is repeated. Default: 0.
    * @param rescale_grad Scales the gradient first. Default: 1.
    * @param clip_gradient Limits the gradient's magnitude, unless it is negative. Default: -1.
    * @param num_weights The number of weights. Default: 1. */
  def preloaded_multi_mp_sgd_mom_update(data: Seq[NDArray], momentum: Param[Double] = omitted, rescale_grad: Param[Double] = omitted, clip_gradient: Param[Double] = omitted, num_weights: Param[Long] = omitted): R = call("preloaded_multi_mp_sgd_mom_update", data, ("momentum", momentum), ("rescale_grad", rescale_grad), ("clip_gradient", clip_gradient), ("num_weights", num_weights))

  /** A step of stochastic gradient descent for several weights, with rates and decays in arrays.
    * @param rescale_grad Scales the gradient first. Default: 1.
    * @param clip_gradient Limits the gradient's magnitude, unless it is negative. Default: -1.
    * @param num_weights The number of weights. Default: 1. */
  def preloaded_multi_mp_sgd_update(data: Seq[NDArray], rescale_grad: Param[Double] = omitted, clip_gradient: Param[Double] = omitted, num_weights: Param[Long] = omitted): R = call("preloaded_multi_mp_sgd_update", data, ("rescale_grad", rescale_grad), ("clip_gradient", clip_gradient), ("num_weights", num_weights))

  /** A step of stochastic gradient descent for several weights, with rates and decays in arrays.
    * @param momentum The share of the last step that is repeated. Default: 0.
    * @param rescale_grad Scales the gradient first. Default: 1.
    * @param clip_gradient Limits the gradient's magnitude, unless it is negative. Default: -1.
    * @param num_weights The number of weights. Default: 1. */
  def preloaded_multi_sgd_mom_update(data: Seq[NDArray], momentum: Param[Double] = omitted, rescale_grad: Param[Double] = omitted, clip_gradient: Param[Double] = omitted, num_weights: Param[Long] = omitted): R = call("preloaded_multi_sgd_mom_update", data, ("momentum", momentum), ("rescale_grad", rescale_grad), ("clip_gradient", clip_gradient), ("num_weights", num_weights))

  /** A step of stochastic gradient descent for several weights, with rates and decays in arrays.
    * @param rescale_grad Scales the gradient first. Default: 1.
    * @param clip_gradient Limits the gradient's magnitude, unless it is negative. Default: -1.
    * @param num_weights The number of weights. Default: 1. */
  def preloaded_multi_sgd_update(data: Seq[NDArray], rescale_grad: Param[Double] = omitted, clip_gradient: Param[Double] = omitted, num_weights: Param[Long] = omitted): R = call("preloaded_multi_sgd_update", data, ("rescale_grad", rescale_grad), ("clip_gradient", clip_gradient), ("num_weights", num_weights))

  /** The product along axes.
    * @param axis The axes to reduce; all of them if none is given. Default: None.
    * @param keepdims Keeps the reduced axes, with size 1. Default: false.
    * @param exclude Reduces the axes that are not in `axis` instead. Default: false. */
  def prod(data: NDArray, axis: Param[Seq[Long]] = omitted, keepdims: Param[Boolean] = omitted, exclude: Param[Boolean] = omitted): R = call("prod", Seq(data), ("axis", axis), ("keepdims", keepdims), ("exclude", exclude))

  /** Degrees as radians. */
  def radians(data: NDArray): R = call("radians", Seq(data))

  /** 1 / cbrt(x). */
  def rcbrt(data: NDArray): R = call("rcbrt", Seq(data))

  /** 1 / x. */
  def reciprocal(data: NDArray): R = call("reciprocal", Seq(data))

  /** max(x, 0). */
  def relu(data: NDArray): R = call("relu", Seq(data))

  /** Repeats each element along an axis.
    * @param repeats How often each element appears.
    * @param axis The axis to repeat along; the flattened array if None. Default: None. */
  def repeat(data: NDArray, repeats: Param[Long], axis: Param[Long] = omitted): R = call("repeat", Seq(data), ("repeats", repeats), ("axis", axis))

  /** Fills the arrays with zeros.
    * @param num_arrays The number of arrays. */
  def reset_arrays(data: Seq[NDArray], num_arrays: Param[Long]): R = call("reset_arrays", data, ("num_arrays", num_arrays))

  /** Gives lhs the shape of rhs, or part of it.
    * @param lhs_begin The first axis of lhs to replace. Default: None.
    * @param lhs_end The end of the axes of lhs to replace. Default: None.
    * @param rhs_begin The first axis of rhs to take. Default: None.
    * @param rhs_end The end of the axes of rhs to take. Default: None. */
  def reshape_like(lhs: NDArray, rhs: NDArray = null, lhs_begin: Param[Long] = omitted, lhs_end: Param[Long] = omitted, rhs_begin: Param[Long] = omitted, rhs_end: Param[Long] = omitted): R = call("reshape_like", Seq(lhs, rhs), ("lhs_begin", lhs_begin), ("lhs_end", lhs_end), ("rhs_begin", rhs_begin), ("rhs_end", rhs_end))

  /** Reverses the order along axes.
    * @param axis The axes to reverse. */
  def flip(data: NDArray, axis: Param[Seq[Long]]): R = call("reverse", Seq(data), ("axis", axis))

  /** Reverses the order along axes.
    * @param axis The axes to reverse. */
  def reverse(data: NDArray, axis: Param[Seq[Long]]): R = call("reverse", Seq(data), ("axis", axis))

  /** Rounds to the nearest integer, halves down. */
  def rint(data: NDArray): R = call("rint", Seq(data))

  /** A step of RMSProp.
    * @param lr The learning rate.
    * @param gamma1 The decay of the running averages. Default: 0.95.
    * @param epsilon Keeps the divisor from zero. Default: 1e-08.
    * @param wd The weight decay. Default: 0.
    * @param rescale_grad Scales the gradient first. Default: 1.
    * @param clip_gradient Limits the gradient's magnitude, unless it is negative. Default: -1.
    * @param clip_weights Limits the new weight's magnitude, unless it is negative. Default: -1. */
  def rmsprop_update(weight: NDArray, grad: NDArray = null, n: NDArray = null, lr: Param[Double], gamma1: Param[Double] = omitted, epsilon: Param[Double] = omitted, wd: Param[Double] = omitted, rescale_grad: Param[Double] = omitted, clip_gradient: Param[Double] = omitted, clip_weights: Param[Double] = omitted): R = call("rmsprop_update", Seq(weight, grad, n), ("lr", lr), ("gamma1", gamma1), ("epsilon", epsilon), ("wd", wd), ("rescale_grad", rescale_grad), ("clip_gradient", clip_gradient), ("clip_weights", clip_weights))

  /** A step of centred RMSProp with momentum.
    * @param lr The learning rate.
    * @param gamma1 The decay of the running averages. Default: 0.95.
    * @param gamma2 The share of the last step that is repeated. Default: 0.9.
    * @param epsilon Keeps the divisor from zero. Default: 1e-08.
    * @param wd The weight decay. Default: 0.
    * @param rescale_grad Scales the gradient first. Default: 1.
    * @param clip_gradient Limits the gradient's magnitude, unless it is negative. Default: -1.
    * @param clip_weights Limits the new weight's magnitude, unless it is negative. Default: -1. */
  def rmspropalex_update(weight: NDArray, grad: NDArray = null, n: NDArray = null, g: NDArray = null, delta: NDArray = null, lr: Param[Double], gamma1: Param[Double] = omitted, gamma2: Param[Double] = omitted, epsilon: Param[Double] = omitted, wd: Param[Double] = omitted, rescale_grad: Param[Double] = omitted, clip_gradient: Param[Double] = omitted, clip_weights: Param[Double] = omitted): R = call("rmspropalex_update", Seq(weight, grad, n, g, delta), ("lr", lr), ("gamma1", gamma1), ("gamma2", gamma2), ("epsilon", epsilon), ("wd", wd), ("rescale_grad", rescale_grad), ("clip_gradient", clip_gradient), ("clip_weights", clip_weights))

  /** Rounds to the nearest integer, halves away from zero. */
  def round(data: NDArray): R = call("round", Seq(data))

  /** 1 / sqrt(x). */
  def rsqrt(data: NDArray): R = call("rsqrt", Seq(data))

  /** Zeros, with slices of data at coordinates on the leading axes.
    * @param shape The result's shape. */
  def scatter_nd(data: NDArray, indices: NDArray = null, shape: Param[Seq[Long]]): R = call("scatter_nd", Seq(data, indices), ("shape", shape))

  /** A step of stochastic gradient descent.
    * @param lr The learning rate.
    * @param momentum The share of the last step that is repeated. Default: 0.
    * @param wd The weight decay. Default: 0.
    * @param rescale_grad Scales the gradient first. Default: 1.
    * @param clip_gradient Limits the gradient's magnitude, unless it is negative. Default: -1.
    * @param lazy_update Updates only the rows that a row-sparse gradient has. Default: true. */
  def sgd_mom_update(weight: NDArray, grad: NDArray = null, mom: NDArray = null, lr: Param[Double], momentum: Param[Double] = omitted, wd: Param[Double] = omitted, rescale_grad: Param[Double] = omitted, clip_gradient: Param[Double] = omitted, lazy_update: Param[Boolean] = omitted): R = call("sgd_mom_update", Seq(weight, grad, mom), ("lr", lr), ("momentum", momentum), ("wd", wd), ("rescale_grad", rescale_grad), ("clip_gradient", clip_gradient), ("lazy_update", lazy_update))

  /** A step of stochastic gradient descent.
    * @param lr The learning rate.
    * @param wd The weight decay. Default: 0.
    * @param rescale_grad Scales the gradient first. Default: 1.
    * @param clip_gradient Limits the gradient's magnitude, unless it is negative. Default: -1.
    * @param lazy_update Updates only the rows that a row-sparse gradient has. Default: true. */
  def sgd_update(weight: NDArray, grad: NDArray = null, lr: Param[Double], wd: Param[Double] = omitted, rescale_grad: Param[Double] = omitted, clip_gradient: Param[Double] = omitted, lazy_update: Param[Boolean] = omitted): R = call("sgd_update", Seq(weight, grad), ("lr", lr), ("wd", wd), ("rescale_grad", rescale_grad), ("clip_gradient", clip_gradient), ("lazy_update", lazy_update))

  /** The data's shape, as a vector. */
  def shape_array(data: NDArray): R = call("shape_array", Seq(data))

  /** 1 / (1 + exp(-x)). */
  def sigmoid(data: NDArray): R = call("sigmoid", Seq(data))

  /** -1, 0 or 1, by the sign. */
  def sign(data: NDArray): R = call("sign", Seq(data))

  /** A step against the gradient's sign.
    * @param lr The learning rate.
    * @param wd The weight decay. Default: 0.
    * @param rescale_grad Has no effect. Default: 1.
    * @param clip_gradient Has no effect. Default: -1. */
  def signsgd_update(weight: NDArray, grad: NDArray = null, lr: Param[Double], wd: Param[Double] = omitted, rescale_grad: Param[Double] = omitted, clip_gradient: Param[Double] = omitted): R = call("signsgd_update", Seq(weight, grad), ("lr", lr), ("wd", wd), ("rescale_grad", rescale_grad), ("clip_gradient", clip_gradient))

  /** A step along the momentum's sign.
    * @param lr The learning rate.
    * @param momentum The share of the last step that is repeated. Default: 0.
    * @param wd The weight decay. Default: 0.
    * @param rescale_grad Scales the gradient first. Default: 1.
    * @param clip_gradient Limits the gradient's magnitude, unless it is negative. Default: -1.
    * @param wd_lh A weight decay that bypasses the momentum. Default: 0. */
  def signum_update(weight: NDArray, grad: NDArray = null, mom: NDArray = null, lr: Param[Double], momentum: Param[Double] = omitted, wd: Param[Double] = omitted, rescale_grad: Param[Double] = omitted, clip_gradient: Param[Double] = omitted, wd_lh: Param[Double] = omitted): R = call("signum_update", Seq(weight, grad, mom), ("lr", lr), ("momentum", momentum), ("wd", wd), ("rescale_grad", rescale_grad), ("clip_gradient", clip_gradient), ("wd_lh", wd_lh))

  /** The sine, of radians. */
  def sin(data: NDArray): R = call("sin", Seq(data))

  /** The hyperbolic sine. */
  def sinh(data: NDArray): R = call("sinh", Seq(data))

  /** The number of the data's elements, as a vector. */
  def size_array(data: NDArray): R = call("size_array", Seq(data))

  /** A part of the array, as Python slices it.
    * @param begin The first position along each leading axis; negative ones count from the end.
    * @param end The end along each, which is left out.
    * @param step The step along each. Default: []. */
  def crop(data: NDArray, begin: Param[Seq[Long]], end: Param[Seq[Long]], step: Param[Seq[Long]] = omitted): R = call("slice", Seq(data), ("begin", begin), ("end", end), ("step", step))

  /** A part of the array, as Python slices it.
    * @param begin The first position along each leading axis; negative ones count from the end.
    * @param end The end along each, which is left out.
    * @param step The step along each. Default: []. */
  def slice(data: NDArray, begin: Param[Seq[Long]], end: Param[Seq[Long]], step: Param[Seq[Long]] = omitted): R = call("slice", Seq(data), ("begin", begin), ("end", end), ("step", step))

  /** A range of positions along one axis.
    * @param axis The axis to slice.
    * @param begin The first position; a negative one counts from the end.
    * @param end The end, which is left out; the axis's end if None. */
  def slice_axis(data: NDArray, axis: Param[Long], begin: Param[Long], end: Param[Long]): R = call("slice_axis", Seq(data), ("axis", axis), ("begin", begin), ("end", end))

  /** The leading part of the array that has another's sizes.
    * @param axes The axes to cut; all of them if none is given. Default: []. */
  def slice_like(data: NDArray, shape_like: NDArray = null, axes: Param[Seq[Long]] = omitted): R = call("slice_like", Seq(data, shape_like), ("axes", axes))

  /** A parabola within 1 / scalar^2 of zero, continued by lines of slope 1.
    * @param scalar The square root of the parabola's curvature. */
  def smooth_l1(data: NDArray, scalar: Param[Double]): R = call("smooth_l1", Seq(data), ("scalar", scalar))

  /** Exponentials, scaled to sum to 1 along an axis.
    * @param axis The axis that sums to 1. Default: -1.
    * @param temperature Divides the data first. Default: None.
    * @param dtype The result's dtype, if it is not the input's. One of None, "float16", "float32", "float64". Default: None.
    * @param use_length Takes each line's length from a second input; positions past it give 0. Default: false. */
  def softmax(data: NDArray, length: NDArray = null, axis: Param[Long] = omitted, temperature: Param[Double] = omitted, dtype: Param[String] = omitted, use_length: Param[Boolean] = omitted): R = call("softmax", Seq(data, length), ("axis", axis), ("temperature", temperature), ("dtype", dtype), ("use_length", use_length))

  /** The total cross-entropy of each row's softmax with its label. */
  def softmax_cross_entropy(data: NDArray, label: NDArray = null): R = call("softmax_cross_entropy", Seq(data, label))

  /** Softmax of the negated data.
    * @param axis The axis that sums to 1. Default: -1.
    * @param temperature Divides the data first. Default: None.
    * @param dtype The result's dtype, if it is not the input's. One of None, "float16", "float32", "float64". Default: None.
    * @param use_length Takes each line's length from a second input; positions past it give 0. Default: false. */
  def softmin(data: NDArray, axis: Param[Long] = omitted, temperature: Param[Double] = omitted, dtype: Param[String] = omitted, use_length: Param[Boolean] = omitted): R = call("softmin", Seq(data), ("axis", axis), ("temperature", temperature), ("dtype", dtype), ("use_length", use_length))

  /** x / (1 + abs(x)). */
  def softsign(data: NDArray): R = call("softsign", Seq(data))

  /** The elements in order along an axis.
    * @param axis The axis to sort along; the flattened array if None. Default: -1.
    * @param is_ascend Puts the smallest first. Default: true. */
  def sort(data: NDArray, axis: Param[Long] = omitted, is_ascend: Param[Boolean] = omitted): R = call("sort", Seq(data), ("axis", axis), ("is_ascend", is_ascend))

  /** Gathers blocks of positions into channels.
    * @param block_size The side of each block. */
  def space_to_depth(data: NDArray, block_size: Param[Long]): R = call("space_to_depth", Seq(data), ("block_size", block_size))

  /** The square root. */
  def sqrt(data: NDArray): R = call("sqrt", Seq(data))

  /** x * x. */
  def square(data: NDArray): R = call("square", Seq(data))

  /** Removes axes of size 1.
    * @param axis The axes to remove; all those of size 1 if None. Default: None. */
  def squeeze(data: NDArray, axis: Param[Seq[Long]] = omitted): R = call("squeeze", Seq(data), ("axis", axis))

  /** Joins arrays of one shape along a new axis.
    * @param axis The new axis's position in the result. Default: 0. */
  def stack(data: Seq[NDArray], axis: Param[Long] = omitted): R = call("stack", data, ("axis", axis))

  /** The sum along axes.
    * @param axis The axes to reduce; all of them if none is given. Default: None.
    * @param keepdims Keeps the reduced axes, with size 1. Default: false.
    * @param exclude Reduces the axes that are not in `axis` instead. Default: false. */
  def sum(data: NDArray, axis: Param[Seq[Long]] = omitted, keepdims: Param[Boolean] = omitted, exclude: Param[Boolean] = omitted): R = call("sum", Seq(data), ("axis", axis), ("keepdims", keepdims), ("exclude", exclude))

  /** The sum along axes.
    * @param axis The axes to reduce; all of them if none is given. Default: None.
    * @param keepdims Keeps the reduced axes, with size 1. Default: false.
    * @param exclude Reduces the axes that are not in `axis` instead. Default: false. */
  def sum_axis(data: NDArray, axis: Param[Seq[Long]] = omitted, keepdims: Param[Boolean] = omitted, exclude: Param[Boolean] = omitted): R = call("sum", Seq(data), ("axis", axis), ("keepdims", keepdims), ("exclude", exclude))

  /** The slices at the given indices along an axis.
    * @param axis The axis to select along. Default: 0.
    * @param mode What becomes of an index that is out of range. One of "clip", "raise", "wrap". Default: clip. */
  def take(a: NDArray, indices: NDArray = null, axis: Param[Long] = omitted, mode: Param[String] = omitted): R = call("take", Seq(a, indices), ("axis", axis), ("mode", mode))

  /** The tangent, of radians. */
  def tan(data: NDArray): R = call("tan", Seq(data))

  /** The hyperbolic tangent. */
  def tanh(data: NDArray): R = call("tanh", Seq(data))

  /** Repeats the whole array along each axis.
    * @param reps The number of copies along each of the last axes. */
  def tile(data: NDArray, reps: Param[Seq[Long]]): R = call("tile", Seq(data), ("reps", reps))

  /** The k largest elements along an axis.
    * @param axis The axis to choose along; the flattened array if None. Default: -1.
    * @param k How many elements to choose; all of them if it is not positive. Default: 1.
    * @param ret_typ Their values, their positions, both, or the input's shape with 1 at those positions. One of "both", "indices", "mask", "value". Default: indices.
    * @param is_ascend Chooses the smallest instead of the largest. Default: false.
    * @param dtype The positions' dtype. One of "float16", "float32", "float64", "int32", "int64", "uint8". Default: float32. */
  def topk(data: NDArray, axis: Param[Long] = omitted, k: Param[Long] = omitted, ret_typ: Param[String] = omitted, is_ascend: Param[Boolean] = omitted, dtype: Param[String] = omitted): R = call("topk", Seq(data), ("axis", axis), ("k", k), ("ret_typ", ret_typ), ("is_ascend", is_ascend), ("dtype", dtype))

  /** Permutes the axes.
    * @param axes For each axis of the result, the input's axis; reversed if none is given. Default: []. */
  def transpose(data: NDArray, axes: Param[Seq[Long]] = omitted): R = call("transpose", Seq(data), ("axes", axes))

  /** Rounds towards zero. */
  def trunc(data: NDArray): R = call("trunc", Seq(data))

  /** x where the condition, or its row, is nonzero, and y elsewhere. */
  def where(condition: NDArray, x: NDArray = null, y: NDArray = null): R = call("where", Seq(condition, x, y))

  /** Zeros in the array's shape and dtype. */
  def zeros_like(data: NDArray): R = call("zeros_like", Seq(data))
}
