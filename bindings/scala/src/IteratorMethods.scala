// Generated from the registry by bindings/generate_operators.py; `make operators` updates it.

package mxrs

import Param.omitted

abstract class IteratorMethods[R] extends Calls[R] {
  /** Dense batches from CSV files of numbers, with an example on each line.
    * @param data_csv The examples' file, or a folder of them.
    * @param data_shape The shape that each line's values take.
    * @param label_csv The labels' file, or a folder of them. With NULL every label is 0. Default: NULL.
    * @param label_shape The shape of one label. Default: [1].
    * @param batch_size The number of examples in a batch.
    * @param round_batch Whether the last batch is filled from the start of the data, so that the next epoch begins after those examples. Default: true.
    * @param prefetch_buffer How many batches are prepared ahead. Default: 4.
    * @param ctx With cpu, images are prepared on as many threads as operators use, instead of on preprocess_threads. One of "cpu", "gpu". Default: gpu.
    * @param dtype The data's dtype. None is float32. One of None, "bfloat16", "float16", "float32", "float64", "int32", "int64", "int8", "uint8". Default: None. */
  def CSVIter(data_csv: Param[String], data_shape: Param[Seq[Long]], label_csv: Param[String] = omitted, label_shape: Param[Seq[Long]] = omitted, batch_size: Param[Long], round_batch: Param[Boolean] = omitted, prefetch_buffer: Param[Long] = omitted, ctx: Param[String] = omitted, dtype: Param[String] = omitted): R = call("CSVIter", Seq(), ("data_csv", data_csv), ("data_shape", data_shape), ("label_csv", label_csv), ("label_shape", label_shape), ("batch_size", batch_size), ("round_batch", round_batch), ("prefetch_buffer", prefetch_buffer), ("ctx", ctx), ("dtype", dtype))

  /** Batches of images from RecordIO files, with boxes that follow the augmentations. A label is the image's channels, height and width, a count, and so many values.
    * @param path_imglist A list file whose labels replace those in the records, by id.
    * @param path_imgrec The RecordIO file, several with semicolons between them, or a folder of them. Default: ./data/imgrec.rec.
    * @param aug_seq The augmenters to apply, with commas between them. Default: det_aug_default.
    * @param label_width The number of values in a label, or -1 if it varies. Default: -1.
    * @param data_shape An image's channels, height and width.
    * @param preprocess_threads How many threads decode and augment, up to the number of cores. Default: 4.
    * @param verbose Has no effect, since nothing is logged. Default: true.
    * @param num_parts The number of parts that the data is shared out in. Default: 1.
    * @param part_index Which of the parts to read. Default: 0.
    * @param shuffle_chunk_size When shuffling without an index, reads runs of so many megabytes in a random order. Default: 0.
    * @param shuffle_chunk_seed Decides the order of those runs. Default: 0.
    * @param label_pad_width The number of values that labels are padded to. Unless positive, that of the longest. Default: 0.
    * @param label_pad_value What labels are padded with. Default: -1.
    * @param shuffle Whether each epoch has a new random order. Default: false.
    * @param seed Decides the order and the augmentations. Default: 0.
    * @param batch_size The number of examples in a batch.
    * @param round_batch Whether the last batch is filled from the start of the data, so that the next epoch begins after those examples. Default: true.
    * @param prefetch_buffer How many batches are prepared ahead. Default: 4.
    * @param ctx With cpu, images are prepared on as many threads as operators use, instead of on preprocess_threads. One of "cpu", "gpu". Default: gpu.
    * @param dtype The data's dtype. None is float32. One of None, "bfloat16", "float16", "float32", "float64", "int32", "int64", "int8", "uint8". Default: None.
    * @param resize First scales the image to a shorter side of this length. -1 does not. Default: -1.
    * @param rand_crop_prob The chance of cropping. Default: 0.
    * @param min_crop_scales For each sampler, the least root of the share of the area that a crop takes. Default: [0].
    * @param max_crop_scales The greatest such root. Default: [1].
    * @param min_crop_aspect_ratios For each sampler, a crop's least width over height. Default: [1].
    * @param max_crop_aspect_ratios The greatest such ratio. Default: [1].
    * @param min_crop_overlaps For each sampler, the least intersection over union of a crop and some object. Default: [0].
    * @param max_crop_overlaps The greatest such overlap. Default: [1].
    * @param min_crop_sample_coverages For each sampler, the least share of a crop that this object covers. Default: [0].
    * @param max_crop_sample_coverages The greatest such share of a crop. Default: [1].
    * @param min_crop_object_coverages For each sampler, the least share of this object that a crop covers. Default: [0].
    * @param max_crop_object_coverages The greatest such share of the object. Default: [1].
    * @param num_crop_sampler The number of samplers, which are tried in a random order. One value serves them all. Default: 1.
    * @param crop_emit_mode Whether a crop keeps the objects whose centre it has, or those that it overlaps enough. One of "center", "overlap". Default: center.
    * @param emit_overlap_thresh The share of an object that is enough. Default: 0.3.
    * @param max_crop_trials For each sampler, how many crops it tries. Default: [25].
    * @param rand_pad_prob The chance of adding a border. Default: 0.
    * @param max_pad_scale The greatest factor that a border makes each side grow by. Default: 1.
    * @param max_random_hue Shifts the hue, which runs to 180, by up to this either way. Default: 0.
    * @param random_hue_prob The chance of shifting the hue. Default: 0.
    * @param max_random_saturation Shifts the saturation, which runs to 255, by up to this either way. Default: 0.
    * @param random_saturation_prob The chance of shifting the saturation. Default: 0.
    * @param max_random_illumination Shifts the lightness, which runs to 255, by up to this either way. Default: 0.
    * @param random_illumination_prob The chance of shifting the lightness. Default: 0.
    * @param max_random_contrast Multiplies the levels by a factor within this of 1. Default: 0.
    * @param random_contrast_prob The chance of multiplying the levels. Default: 0.
    * @param rand_mirror_prob The chance of swapping left and right. Default: 0.
    * @param fill_value The grey level of borders. Default: 127.
    * @param inter_method 0 is nearest, 1 linear, 2 cubic, 3 by area, 4 Lanczos, 9 chosen by size, 10 at random. Default: 1.
    * @param resize_mode force stretches the image to data_shape, fit scales it in proportion to lie within that, and shrink does so only if it is larger. One of "fit", "force", "shrink". Default: force.
    * @param mean_img The file of a mean image to subtract, instead of the channels' means. If it does not exist, it is computed and saved.
    * @param mean_r What is subtracted from red, or from grey. Default: 0.
    * @param mean_g What is subtracted from green. Default: 0.
    * @param mean_b What is subtracted from blue. Default: 0.
    * @param mean_a What is subtracted from alpha. Default: 0.
    * @param std_r What red or grey is then divided by, if it is positive. Default: 0.
    * @param std_g What green is then divided by, if it is positive. Default: 0.
    * @param std_b What blue is then divided by, if it is positive. Default: 0.
    * @param std_a What alpha is then divided by, if it is positive. Default: 0.
    * @param scale What every value is multiplied by in the end. Default: 1. */
  def ImageDetRecordIter(path_imglist: Param[String] = omitted, path_imgrec: Param[String] = omitted, aug_seq: Param[String] = omitted, label_width: Param[Long] = omitted, data_shape: Param[Seq[Long]], preprocess_threads: Param[Long] = omitted, verbose: Param[Boolean] = omitted, num_parts: Param[Long] = omitted, part_index: Param[Long] = omitted, shuffle_chunk_size: Param[Long] = omitted, shuffle_chunk_seed: Param[Long] = omitted, label_pad_width: Param[Long] = omitted, label_pad_value: Param[Double] = omitted, shuffle: Param[Boolean] = omitted, seed: Param[Long] = omitted, batch_size: Param[Long], round_batch: Param[Boolean] = omitted, prefetch_buffer: Param[Long] = omitted, ctx: Param[String] = omitted, dtype: Param[String] = omitted, resize: Param[Long] = omitted, rand_crop_prob: Param[Double] = omitted, min_crop_scales: Param[Seq[Double]] = omitted, max_crop_scales: Param[Seq[Double]] = omitted, min_crop_aspect_ratios: Param[Seq[Double]] = omitted, max_crop_aspect_ratios: Param[Seq[Double]] = omitted, min_crop_overlaps: Param[Seq[Double]] = omitted, max_crop_overlaps: Param[Seq[Double]] = omitted, min_crop_sample_coverages: Param[Seq[Double]] = omitted, max_crop_sample_coverages: Param[Seq[Double]] = omitted, min_crop_object_coverages: Param[Seq[Double]] = omitted, max_crop_object_coverages: Param[Seq[Double]] = omitted, num_crop_sampler: Param[Long] = omitted, crop_emit_mode: Param[String] = omitted, emit_overlap_thresh: Param[Double] = omitted, max_crop_trials: Param[Seq[Long]] = omitted, rand_pad_prob: Param[Double] = omitted, max_pad_scale: Param[Double] = omitted, max_random_hue: Param[Long] = omitted, random_hue_prob: Param[Double] = omitted, max_random_saturation: Param[Long] = omitted, random_saturation_prob: Param[Double] = omitted, max_random_illumination: Param[Long] = omitted, random_illumination_prob: Param[Double] = omitted, max_random_contrast: Param[Double] = omitted, random_contrast_prob: Param[Double] = omitted, rand_mirror_prob: Param[Double] = omitted, fill_value: Param[Long] = omitted, inter_method: Param[Long] = omitted, resize_mode: Param[String] = omitted, mean_img: Param[String] = omitted, mean_r: Param[Double] = omitted, mean_g: Param[Double] = omitted, mean_b: Param[Double] = omitted, mean_a: Param[Double] = omitted, std_r: Param[Double] = omitted, std_g: Param[Double] = omitted, std_b: Param[Double] = omitted, std_a: Param[Double] = omitted, scale: Param[Double] = omitted): R = call("ImageDetRecordIter", Seq(), ("path_imglist", path_imglist), ("path_imgrec", path_imgrec), ("aug_seq", aug_seq), ("label_width", label_width), ("data_shape", data_shape), ("preprocess_threads", preprocess_threads), ("verbose", verbose), ("num_parts", num_parts), ("part_index", part_index), ("shuffle_chunk_size", shuffle_chunk_size), ("shuffle_chunk_seed", shuffle_chunk_seed), ("label_pad_width", label_pad_width), ("label_pad_value", label_pad_value), ("shuffle", shuffle), ("seed", seed), ("batch_size", batch_size), ("round_batch", round_batch), ("prefetch_buffer", prefetch_buffer), ("ctx", ctx), ("dtype", dtype), ("resize", resize), ("rand_crop_prob", rand_crop_prob), ("min_crop_scales", min_crop_scales), ("max_crop_scales", max_crop_scales), ("min_crop_aspect_ratios", min_crop_aspect_ratios), ("max_crop_aspect_ratios", max_crop_aspect_ratios), ("min_crop_overlaps", min_crop_overlaps), ("max_crop_overlaps", max_crop_overlaps), ("min_crop_sample_coverages", min_crop_sample_coverages), ("max_crop_sample_coverages", max_crop_sample_coverages), ("min_crop_object_coverages", min_crop_object_coverages), ("max_crop_object_coverages", max_crop_object_coverages), ("num_crop_sampler", num_crop_sampler), ("crop_emit_mode", crop_emit_mode), ("emit_overlap_thresh", emit_overlap_thresh), ("max_crop_trials", max_crop_trials), ("rand_pad_prob", rand_pad_prob), ("max_pad_scale", max_pad_scale), ("max_random_hue", max_random_hue), ("random_hue_prob", random_hue_prob), ("max_random_saturation", max_random_saturation), ("random_saturation_prob", random_saturation_prob), ("max_random_illumination", max_random_illumination), ("random_illumination_prob", random_illumination_prob), ("max_random_contrast", max_random_contrast), ("random_contrast_prob", random_contrast_prob), ("rand_mirror_prob", rand_mirror_prob), ("fill_value", fill_value), ("inter_method", inter_method), ("resize_mode", resize_mode), ("mean_img", mean_img), ("mean_r", mean_r), ("mean_g", mean_g), ("mean_b", mean_b), ("mean_a", mean_a), ("std_r", std_r), ("std_g", std_g), ("std_b", std_b), ("std_a", std_a), ("scale", scale))

  /** An older ImageRecordIter, which uses no index.
    * @param path_imglist A list file whose labels replace those in the records, by id.
    * @param path_imgrec The RecordIO file, several with semicolons between them, or a folder of them.
    * @param path_imgidx The records' index. With it, shuffling covers all of the data.
    * @param aug_seq The augmenters to apply, with commas between them. Default: aug_default.
    * @param label_width The number of values in a label. Default: 1.
    * @param data_shape An image's channels, height and width.
    * @param preprocess_threads How many threads decode and augment, up to the number of cores. Default: 4.
    * @param verbose Has no effect, since nothing is logged. Default: true.
    * @param num_parts The number of parts that the data is shared out in. Default: 1.
    * @param part_index Which of the parts to read. Default: 0.
    * @param device_id Batches have the context cpu_pinned with this id, or with -1 cpu(0). Default: 0.
    * @param shuffle_chunk_size When shuffling without an index, reads runs of so many megabytes in a random order. Default: 0.
    * @param shuffle_chunk_seed Decides the order of those runs. Default: 0.
    * @param seed_aug Decides the augmentations, instead of seed. Default: None.
    * @param shuffle Whether each epoch has a new random order. Default: false.
    * @param seed Decides the order and the augmentations. Default: 0.
    * @param batch_size The number of examples in a batch.
    * @param round_batch Whether the last batch is filled from the start of the data, so that the next epoch begins after those examples. Default: true.
    * @param prefetch_buffer How many batches are prepared ahead. Default: 4.
    * @param ctx With cpu, images are prepared on as many threads as operators use, instead of on preprocess_threads. One of "cpu", "gpu". Default: gpu.
    * @param dtype The data's dtype. None is float32. One of None, "bfloat16", "float16", "float32", "float64", "int32", "int64", "int8", "uint8". Default: None.
    * @param resize First scales the image to a shorter side of this length. -1 does not. Default: -1.
    * @param rand_crop Whether the crop is at a random place, instead of the centre. Default: false.
    * @param random_resized_crop Whether to crop a random area with a random aspect ratio, and scale it to data_shape. Default: false.
    * @param max_rotate_angle Rotates by up to so many degrees either way. Default: 0.
    * @param max_aspect_ratio The greatest aspect ratio, or without min_aspect_ratio its greatest distance from 1. Default: 0.
    * @param min_aspect_ratio The least aspect ratio. Default: None.
    * @param max_shear_ratio Shifts each row by up to this times its height in the image, either way. Default: 0.
    * @param max_crop_size The greatest side of a square that is cropped and scaled to data_shape. Default: -1.
    * @param min_crop_size The least side of that square. Default: -1.
    * @param max_random_scale The greatest factor that the image is scaled by. Default: 1.
    * @param min_random_scale The least factor that the image is scaled by. Default: 1.
    * @param max_random_area The greatest share of the area that random_resized_crop takes. Default: 1.
    * @param min_random_area The least share of the area that random_resized_crop takes. Default: 1.
    * @param max_img_size The greatest side of the frame that holds the image after rotating and scaling. Default: 1e+10.
    * @param min_img_size The least side of that frame. Default: 0.
    * @param brightness Multiplies the brightness by a factor within this of 1. Default: 0.
    * @param contrast Multiplies the contrast by a factor within this of 1. Default: 0.
    * @param saturation Multiplies the saturation by a factor within this of 1. Default: 0.
    * @param pca_noise The deviation of noise along the principal components of ImageNet's colours. Default: 0.
    * @param random_h Shifts the hue, which runs to 180, by up to this either way. Default: 0.
    * @param random_s Shifts the saturation, which runs to 255, by up to this either way. Default: 0.
    * @param random_l Shifts the lightness, which runs to 255, by up to this either way. Default: 0.
    * @param rotate If positive, rotates by so many degrees, instead of by max_rotate_angle. Default: -1.
    * @param fill_value The grey level of borders. Default: 255.
    * @param inter_method 0 is nearest, 1 linear, 2 cubic, 3 by area, 4 Lanczos, 9 chosen by size, 10 at random. Default: 1.
    * @param pad The width of a border that is added before cropping. Default: 0.
    * @param mirror Whether to swap left and right in every image. Default: false.
    * @param rand_mirror Whether to swap left and right in half of the images. Default: false.
    * @param mean_img The file of a mean image to subtract, instead of the channels' means. If it does not exist, it is computed and saved.
    * @param mean_r What is subtracted from red, or from grey. Default: 0.
    * @param mean_g What is subtracted from green. Default: 0.
    * @param mean_b What is subtracted from blue. Default: 0.
    * @param mean_a What is subtracted from alpha. Default: 0.
    * @param std_r What red or grey is then divided by. Default: 1.
    * @param std_g What green is then divided by. Default: 1.
    * @param std_b What blue is then divided by. Default: 1.
    * @param std_a What alpha is then divided by. Default: 1.
    * @param scale What every value is multiplied by in the end. Default: 1.
    * @param max_random_contrast Multiplies the distance from the mean by a factor within this of 1. Default: 0.
    * @param max_random_illumination Adds up to so many levels, either way. Default: 0. */
  def ImageRecordIter_v1(path_imglist: Param[String] = omitted, path_imgrec: Param[String] = omitted, path_imgidx: Param[String] = omitted, aug_seq: Param[String] = omitted, label_width: Param[Long] = omitted, data_shape: Param[Seq[Long]], preprocess_threads: Param[Long] = omitted, verbose: Param[Boolean] = omitted, num_parts: Param[Long] = omitted, part_index: Param[Long] = omitted, device_id: Param[Long] = omitted, shuffle_chunk_size: Param[Long] = omitted, shuffle_chunk_seed: Param[Long] = omitted, seed_aug: Param[Long] = omitted, shuffle: Param[Boolean] = omitted, seed: Param[Long] = omitted, batch_size: Param[Long], round_batch: Param[Boolean] = omitted, prefetch_buffer: Param[Long] = omitted, ctx: Param[String] = omitted, dtype: Param[String] = omitted, resize: Param[Long] = omitted, rand_crop: Param[Boolean] = omitted, random_resized_crop: Param[Boolean] = omitted, max_rotate_angle: Param[Long] = omitted, max_aspect_ratio: Param[Double] = omitted, min_aspect_ratio: Param[Double] = omitted, max_shear_ratio: Param[Double] = omitted, max_crop_size: Param[Long] = omitted, min_crop_size: Param[Long] = omitted, max_random_scale: Param[Double] = omitted, min_random_scale: Param[Double] = omitted, max_random_area: Param[Double] = omitted, min_random_area: Param[Double] = omitted, max_img_size: Param[Double] = omitted, min_img_size: Param[Double] = omitted, brightness: Param[Double] = omitted, contrast: Param[Double] = omitted, saturation: Param[Double] = omitted, pca_noise: Param[Double] = omitted, random_h: Param[Long] = omitted, random_s: Param[Long] = omitted, random_l: Param[Long] = omitted, rotate: Param[Long] = omitted, fill_value: Param[Long] = omitted, inter_method: Param[Long] = omitted, pad: Param[Long] = omitted, mirror: Param[Boolean] = omitted, rand_mirror: Param[Boolean] = omitted, mean_img: Param[String] = omitted, mean_r: Param[Double] = omitted, mean_g: Param[Double] = omitted, mean_b: Param[Double] = omitted, mean_a: Param[Double] = omitted, std_r: Param[Double] = omitted, std_g: Param[Double] = omitted, std_b: Param[Double] = omitted, std_a: Param[Double] = omitted, scale: Param[Double] = omitted, max_random_contrast: Param[Double] = omitted, max_random_illumination: Param[Double] = omitted): R = call("ImageRecordIter_v1", Seq(), ("path_imglist", path_imglist), ("path_imgrec", path_imgrec), ("path_imgidx", path_imgidx), ("aug_seq", aug_seq), ("label_width", label_width), ("data_shape", data_shape), ("preprocess_threads", preprocess_threads), ("verbose", verbose), ("num_parts", num_parts), ("part_index", part_index), ("device_id", device_id), ("shuffle_chunk_size", shuffle_chunk_size), ("shuffle_chunk_seed", shuffle_chunk_seed), ("seed_aug", seed_aug), ("shuffle", shuffle), ("seed", seed), ("batch_size", batch_size), ("round_batch", round_batch), ("prefetch_buffer", prefetch_buffer), ("ctx", ctx), ("dtype", dtype), ("resize", resize), ("rand_crop", rand_crop), ("random_resized_crop", random_resized_crop), ("max_rotate_angle", max_rotate_angle), ("max_aspect_ratio", max_aspect_ratio), ("min_aspect_ratio", min_aspect_ratio), ("max_shear_ratio", max_shear_ratio), ("max_crop_size", max_crop_size), ("min_crop_size", min_crop_size), ("max_random_scale", max_random_scale), ("min_random_scale", min_random_scale), ("max_random_area", max_random_area), ("min_random_area", min_random_area), ("max_img_size", max_img_size), ("min_img_size", min_img_size), ("brightness", brightness), ("contrast", contrast), ("saturation", saturation), ("pca_noise", pca_noise), ("random_h", random_h), ("random_s", random_s), ("random_l", random_l), ("rotate", rotate), ("fill_value", fill_value), ("inter_method", inter_method), ("pad", pad), ("mirror", mirror), ("rand_mirror", rand_mirror), ("mean_img", mean_img), ("mean_r", mean_r), ("mean_g", mean_g), ("mean_b", mean_b), ("mean_a", mean_a), ("std_r", std_r), ("std_g", std_g), ("std_b", std_b), ("std_a", std_a), ("scale", scale), ("max_random_contrast", max_random_contrast), ("max_random_illumination", max_random_illumination))

  /** An older ImageRecordUInt8Iter, which uses no index and does not mirror.
    * @param path_imglist A list file whose labels replace those in the records, by id.
    * @param path_imgrec The RecordIO file, several with semicolons between them, or a folder of them.
    * @param path_imgidx The records' index. With it, shuffling covers all of the data.
    * @param aug_seq The augmenters to apply, with commas between them. Default: aug_default.
    * @param label_width The number of values in a label. Default: 1.
    * @param data_shape An image's channels, height and width.
    * @param preprocess_threads How many threads decode and augment, up to the number of cores. Default: 4.
    * @param verbose Has no effect, since nothing is logged. Default: true.
    * @param num_parts The number of parts that the data is shared out in. Default: 1.
    * @param part_index Which of the parts to read. Default: 0.
    * @param device_id Batches have the context cpu_pinned with this id, or with -1 cpu(0). Default: 0.
    * @param shuffle_chunk_size When shuffling without an index, reads runs of so many megabytes in a random order. Default: 0.
    * @param shuffle_chunk_seed Decides the order of those runs. Default: 0.
    * @param seed_aug Decides the augmentations, instead of seed. Default: None.
    * @param shuffle Whether each epoch has a new random order. Default: false.
    * @param seed Decides the order and the augmentations. Default: 0.
    * @param batch_size The number of examples in a batch.
    * @param round_batch Whether the last batch is filled from the start of the data, so that the next epoch begins after those examples. Default: true.
    * @param prefetch_buffer How many batches are prepared ahead. Default: 4.
    * @param ctx With cpu, images are prepared on as many threads as operators use, instead of on preprocess_threads. One of "cpu", "gpu". Default: gpu.
    * @param dtype The data's dtype. None is float32. One of None, "bfloat16", "float16", "float32", "float64", "int32", "int64", "int8", "uint8". Default: None.
    * @param resize First scales the image to a shorter side of this length. -1 does not. Default: -1.
    * @param rand_crop Whether the crop is at a random place, instead of the centre. Default: false.
    * @param random_resized_crop Whether to crop a random area with a random aspect ratio, and scale it to data_shape. Default: false.
    * @param max_rotate_angle Rotates by up to so many degrees either way. Default: 0.
    * @param max_aspect_ratio The greatest aspect ratio, or without min_aspect_ratio its greatest distance from 1. Default: 0.
    * @param min_aspect_ratio The least aspect ratio. Default: None.
    * @param max_shear_ratio Shifts each row by up to this times its height in the image, either way. Default: 0.
    * @param max_crop_size The greatest side of a square that is cropped and scaled to data_shape. Default: -1.
    * @param min_crop_size The least side of that square. Default: -1.
    * @param max_random_scale The greatest factor that the image is scaled by. Default: 1.
    * @param min_random_scale The least factor that the image is scaled by. Default: 1.
    * @param max_random_area The greatest share of the area that random_resized_crop takes. Default: 1.
    * @param min_random_area The least share of the area that random_resized_crop takes. Default: 1.
    * @param max_img_size The greatest side of the frame that holds the image after rotating and scaling. Default: 1e+10.
    * @param min_img_size The least side of that frame. Default: 0.
    * @param brightness Multiplies the brightness by a factor within this of 1. Default: 0.
    * @param contrast Multiplies the contrast by a factor within this of 1. Default: 0.
    * @param saturation Multiplies the saturation by a factor within this of 1. Default: 0.
    * @param pca_noise The deviation of noise along the principal components of ImageNet's colours. Default: 0.
    * @param random_h Shifts the hue, which runs to 180, by up to this either way. Default: 0.
    * @param random_s Shifts the saturation, which runs to 255, by up to this either way. Default: 0.
    * @param random_l Shifts the lightness, which runs to 255, by up to this either way. Default: 0.
    * @param rotate If positive, rotates by so many degrees, instead of by max_rotate_angle. Default: -1.
    * @param fill_value The grey level of borders. Default: 255.
    * @param inter_method 0 is nearest, 1 linear, 2 cubic, 3 by area, 4 Lanczos, 9 chosen by size, 10 at random. Default: 1.
    * @param pad The width of a border that is added before cropping. Default: 0. */
  def ImageRecordUInt8Iter_v1(path_imglist: Param[String] = omitted, path_imgrec: Param[String] = omitted, path_imgidx: Param[String] = omitted, aug_seq: Param[String] = omitted, label_width: Param[Long] = omitted, data_shape: Param[Seq[Long]], preprocess_threads: Param[Long] = omitted, verbose: Param[Boolean] = omitted, num_parts: Param[Long] = omitted, part_index: Param[Long] = omitted, device_id: Param[Long] = omitted, shuffle_chunk_size: Param[Long] = omitted, shuffle_chunk_seed: Param[Long] = omitted, seed_aug: Param[Long] = omitted, shuffle: Param[Boolean] = omitted, seed: Param[Long] = omitted, batch_size: Param[Long], round_batch: Param[Boolean] = omitted, prefetch_buffer: Param[Long] = omitted, ctx: Param[String] = omitted, dtype: Param[String] = omitted, resize: Param[Long] = omitted, rand_crop: Param[Boolean] = omitted, random_resized_crop: Param[Boolean] = omitted, max_rotate_angle: Param[Long] = omitted, max_aspect_ratio: Param[Double] = omitted, min_aspect_ratio: Param[Double] = omitted, max_shear_ratio: Param[Double] = omitted, max_crop_size: Param[Long] = omitted, min_crop_size: Param[Long] = omitted, max_random_scale: Param[Double] = omitted, min_random_scale: Param[Double] = omitted, max_random_area: Param[Double] = omitted, min_random_area: Param[Double] = omitted, max_img_size: Param[Double] = omitted, min_img_size: Param[Double] = omitted, brightness: Param[Double] = omitted, contrast: Param[Double] = omitted, saturation: Param[Double] = omitted, pca_noise: Param[Double] = omitted, random_h: Param[Long] = omitted, random_s: Param[Long] = omitted, random_l: Param[Long] = omitted, rotate: Param[Long] = omitted, fill_value: Param[Long] = omitted, inter_method: Param[Long] = omitted, pad: Param[Long] = omitted): R = call("ImageRecordUInt8Iter_v1", Seq(), ("path_imglist", path_imglist), ("path_imgrec", path_imgrec), ("path_imgidx", path_imgidx), ("aug_seq", aug_seq), ("label_width", label_width), ("data_shape", data_shape), ("preprocess_threads", preprocess_threads), ("verbose", verbose), ("num_parts", num_parts), ("part_index", part_index), ("device_id", device_id), ("shuffle_chunk_size", shuffle_chunk_size), ("shuffle_chunk_seed", shuffle_chunk_seed), ("seed_aug", seed_aug), ("shuffle", shuffle), ("seed", seed), ("batch_size", batch_size), ("round_batch", round_batch), ("prefetch_buffer", prefetch_buffer), ("ctx", ctx), ("dtype", dtype), ("resize", resize), ("rand_crop", rand_crop), ("random_resized_crop", random_resized_crop), ("max_rotate_angle", max_rotate_angle), ("max_aspect_ratio", max_aspect_ratio), ("min_aspect_ratio", min_aspect_ratio), ("max_shear_ratio", max_shear_ratio), ("max_crop_size", max_crop_size), ("min_crop_size", min_crop_size), ("max_random_scale", max_random_scale), ("min_random_scale", min_random_scale), ("max_random_area", max_random_area), ("min_random_area", min_random_area), ("max_img_size", max_img_size), ("min_img_size", min_img_size), ("brightness", brightness), ("contrast", contrast), ("saturation", saturation), ("pca_noise", pca_noise), ("random_h", random_h), ("random_s", random_s), ("random_l", random_l), ("rotate", rotate), ("fill_value", fill_value), ("inter_method", inter_method), ("pad", pad))

  /** Batches of augmented and normalised images from RecordIO files.
    * @param path_imglist A list file whose labels replace those in the records, by id.
    * @param path_imgrec The RecordIO file, several with semicolons between them, or a folder of them.
    * @param path_imgidx The records' index. With it, shuffling covers all of the data.
    * @param aug_seq The augmenters to apply, with commas between them. Default: aug_default.
    * @param label_width The number of values in a label. Default: 1.
    * @param data_shape An image's channels, height and width.
    * @param preprocess_threads How many threads decode and augment, up to the number of cores. Default: 4.
    * @param verbose Has no effect, since nothing is logged. Default: true.
    * @param num_parts The number of parts that the data is shared out in. Default: 1.
    * @param part_index Which of the parts to read. Default: 0.
    * @param device_id Batches have the context cpu_pinned with this id, or with -1 cpu(0). Default: 0.
    * @param shuffle_chunk_size When shuffling without an index, reads runs of so many megabytes in a random order. Default: 0.
    * @param shuffle_chunk_seed Decides the order of those runs. Default: 0.
    * @param seed_aug Decides the augmentations, instead of seed. Default: None.
    * @param shuffle Whether each epoch has a new random order. Default: false.
    * @param seed Decides the order and the augmentations. Default: 0.
    * @param batch_size The number of examples in a batch.
    * @param round_batch Whether the last batch is filled from the start of the data, so that the next epoch begins after those examples. Default: true.
    * @param prefetch_buffer How many batches are prepared ahead. Default: 4.
    * @param ctx With cpu, images are prepared on as many threads as operators use, instead of on preprocess_threads. One of "cpu", "gpu". Default: gpu.
    * @param dtype The data's dtype. None is float32. One of None, "bfloat16", "float16", "float32", "float64", "int32", "int64", "int8", "uint8". Default: None.
    * @param resize First scales the image to a shorter side of this length. -1 does not. Default: -1.
    * @param rand_crop Whether the crop is at a random place, instead of the centre. Default: false.
    * @param random_resized_crop Whether to crop a random area with a random aspect ratio, and scale it to data_shape. Default: false.
    * @param max_rotate_angle Rotates by up to so many degrees either way. Default: 0.
    * @param max_aspect_ratio The greatest aspect ratio, or without min_aspect_ratio its greatest distance from 1. Default: 0.
    * @param min_aspect_ratio The least aspect ratio. Default: None.
    * @param max_shear_ratio Shifts each row by up to this times its height in the image, either way. Default: 0.
    * @param max_crop_size The greatest side of a square that is cropped and scaled to data_shape. Default: -1.
    * @param min_crop_size The least side of that square. Default: -1.
    * @param max_random_scale The greatest factor that the image is scaled by. Default: 1.
    * @param min_random_scale The least factor that the image is scaled by. Default: 1.
    * @param max_random_area The greatest share of the area that random_resized_crop takes. Default: 1.
    * @param min_random_area The least share of the area that random_resized_crop takes. Default: 1.
    * @param max_img_size The greatest side of the frame that holds the image after rotating and scaling. Default: 1e+10.
    * @param min_img_size The least side of that frame. Default: 0.
    * @param brightness Multiplies the brightness by a factor within this of 1. Default: 0.
    * @param contrast Multiplies the contrast by a factor within this of 1. Default: 0.
    * @param saturation Multiplies the saturation by a factor within this of 1. Default: 0.
    * @param pca_noise The deviation of noise along the principal components of ImageNet's colours. Default: 0.
    * @param random_h Shifts the hue, which runs to 180, by up to this either way. Default: 0.
    * @param random_s Shifts the saturation, which runs to 255, by up to this either way. Default: 0.
    * @param random_l Shifts the lightness, which runs to 255, by up to this either way. Default: 0.
    * @param rotate If positive, rotates by so many degrees, instead of by max_rotate_angle. Default: -1.
    * @param fill_value The grey level of borders. Default: 255.
    * @param inter_method 0 is nearest, 1 linear, 2 cubic, 3 by area, 4 Lanczos, 9 chosen by size, 10 at random. Default: 1.
    * @param pad The width of a border that is added before cropping. Default: 0.
    * @param mirror Whether to swap left and right in every image. Default: false.
    * @param rand_mirror Whether to swap left and right in half of the images. Default: false.
    * @param mean_img The file of a mean image to subtract, instead of the channels' means. If it does not exist, it is computed and saved.
    * @param mean_r What is subtracted from red, or from grey. Default: 0.
    * @param mean_g What is subtracted from green. Default: 0.
    * @param mean_b What is subtracted from blue. Default: 0.
    * @param mean_a What is subtracted from alpha. Default: 0.
    * @param std_r What red or grey is then divided by. Default: 1.
    * @param std_g What green is then divided by. Default: 1.
    * @param std_b What blue is then divided by. Default: 1.
    * @param std_a What alpha is then divided by. Default: 1.
    * @param scale What every value is multiplied by in the end. Default: 1.
    * @param max_random_contrast Multiplies the distance from the mean by a factor within this of 1. Default: 0.
    * @param max_random_illumination Adds up to so many levels, either way. Default: 0. */
  def ImageRecordIter(path_imglist: Param[String] = omitted, path_imgrec: Param[String] = omitted, path_imgidx: Param[String] = omitted, aug_seq: Param[String] = omitted, label_width: Param[Long] = omitted, data_shape: Param[Seq[Long]], preprocess_threads: Param[Long] = omitted, verbose: Param[Boolean] = omitted, num_parts: Param[Long] = omitted, part_index: Param[Long] = omitted, device_id: Param[Long] = omitted, shuffle_chunk_size: Param[Long] = omitted, shuffle_chunk_seed: Param[Long] = omitted, seed_aug: Param[Long] = omitted, shuffle: Param[Boolean] = omitted, seed: Param[Long] = omitted, batch_size: Param[Long], round_batch: Param[Boolean] = omitted, prefetch_buffer: Param[Long] = omitted, ctx: Param[String] = omitted, dtype: Param[String] = omitted, resize: Param[Long] = omitted, rand_crop: Param[Boolean] = omitted, random_resized_crop: Param[Boolean] = omitted, max_rotate_angle: Param[Long] = omitted, max_aspect_ratio: Param[Double] = omitted, min_aspect_ratio: Param[Double] = omitted, max_shear_ratio: Param[Double] = omitted, max_crop_size: Param[Long] = omitted, min_crop_size: Param[Long] = omitted, max_random_scale: Param[Double] = omitted, min_random_scale: Param[Double] = omitted, max_random_area: Param[Double] = omitted, min_random_area: Param[Double] = omitted, max_img_size: Param[Double] = omitted, min_img_size: Param[Double] = omitted, brightness: Param[Double] = omitted, contrast: Param[Double] = omitted, saturation: Param[Double] = omitted, pca_noise: Param[Double] = omitted, random_h: Param[Long] = omitted, random_s: Param[Long] = omitted, random_l: Param[Long] = omitted, rotate: Param[Long] = omitted, fill_value: Param[Long] = omitted, inter_method: Param[Long] = omitted, pad: Param[Long] = omitted, mirror: Param[Boolean] = omitted, rand_mirror: Param[Boolean] = omitted, mean_img: Param[String] = omitted, mean_r: Param[Double] = omitted, mean_g: Param[Double] = omitted, mean_b: Param[Double] = omitted, mean_a: Param[Double] = omitted, std_r: Param[Double] = omitted, std_g: Param[Double] = omitted, std_b: Param[Double] = omitted, std_a: Param[Double] = omitted, scale: Param[Double] = omitted, max_random_contrast: Param[Double] = omitted, max_random_illumination: Param[Double] = omitted): R = call("ImageRecordIter", Seq(), ("path_imglist", path_imglist), ("path_imgrec", path_imgrec), ("path_imgidx", path_imgidx), ("aug_seq", aug_seq), ("label_width", label_width), ("data_shape", data_shape), ("preprocess_threads", preprocess_threads), ("verbose", verbose), ("num_parts", num_parts), ("part_index", part_index), ("device_id", device_id), ("shuffle_chunk_size", shuffle_chunk_size), ("shuffle_chunk_seed", shuffle_chunk_seed), ("seed_aug", seed_aug), ("shuffle", shuffle), ("seed", seed), ("batch_size", batch_size), ("round_batch", round_batch), ("prefetch_buffer", prefetch_buffer), ("ctx", ctx), ("dtype", dtype), ("resize", resize), ("rand_crop", rand_crop), ("random_resized_crop", random_resized_crop), ("max_rotate_angle", max_rotate_angle), ("max_aspect_ratio", max_aspect_ratio), ("min_aspect_ratio", min_aspect_ratio), ("max_shear_ratio", max_shear_ratio), ("max_crop_size", max_crop_size), ("min_crop_size", min_crop_size), ("max_random_scale", max_random_scale), ("min_random_scale", min_random_scale), ("max_random_area", max_random_area), ("min_random_area", min_random_area), ("max_img_size", max_img_size), ("min_img_size", min_img_size), ("brightness", brightness), ("contrast", contrast), ("saturation", saturation), ("pca_noise", pca_noise), ("random_h", random_h), ("random_s", random_s), ("random_l", random_l), ("rotate", rotate), ("fill_value", fill_value), ("inter_method", inter_method), ("pad", pad), ("mirror", mirror), ("rand_mirror", rand_mirror), ("mean_img", mean_img), ("mean_r", mean_r), ("mean_g", mean_g), ("mean_b", mean_b), ("mean_a", mean_a), ("std_r", std_r), ("std_g", std_g), ("std_b", std_b), ("std_a", std_a), ("scale", scale), ("max_random_contrast", max_random_contrast), ("max_random_illumination", max_random_illumination))

  /** ImageRecordIter with the dtype uint8, which leaves the levels as they are.
    * @param path_imglist A list file whose labels replace those in the records, by id.
    * @param path_imgrec The RecordIO file, several with semicolons between them, or a folder of them.
    * @param path_imgidx The records' index. With it, shuffling covers all of the data.
    * @param aug_seq The augmenters to apply, with commas between them. Default: aug_default.
    * @param label_width The number of values in a label. Default: 1.
    * @param data_shape An image's channels, height and width.
    * @param preprocess_threads How many threads decode and augment, up to the number of cores. Default: 4.
    * @param verbose Has no effect, since nothing is logged. Default: true.
    * @param num_parts The number of parts that the data is shared out in. Default: 1.
    * @param part_index Which of the parts to read. Default: 0.
    * @param device_id Batches have the context cpu_pinned with this id, or with -1 cpu(0). Default: 0.
    * @param shuffle_chunk_size When shuffling without an index, reads runs of so many megabytes in a random order. Default: 0.
    * @param shuffle_chunk_seed Decides the order of those runs. Default: 0.
    * @param seed_aug Decides the augmentations, instead of seed. Default: None.
    * @param shuffle Whether each epoch has a new random order. Default: false.
    * @param seed Decides the order and the augmentations. Default: 0.
    * @param batch_size The number of examples in a batch.
    * @param round_batch Whether the last batch is filled from the start of the data, so that the next epoch begins after those examples. Default: true.
    * @param prefetch_buffer How many batches are prepared ahead. Default: 4.
    * @param ctx With cpu, images are prepared on as many threads as operators use, instead of on preprocess_threads. One of "cpu", "gpu". Default: gpu.
    * @param dtype The data's dtype. None is float32. One of None, "bfloat16", "float16", "float32", "float64", "int32", "int64", "int8", "uint8". Default: None.
    * @param resize First scales the image to a shorter side of this length. -1 does not. Default: -1.
    * @param rand_crop Whether the crop is at a random place, instead of the centre. Default: false.
    * @param random_resized_crop Whether to crop a random area with a random aspect ratio, and scale it to data_shape. Default: false.
    * @param max_rotate_angle Rotates by up to so many degrees either way. Default: 0.
    * @param max_aspect_ratio The greatest aspect ratio, or without min_aspect_ratio its greatest distance from 1. Default: 0.
    * @param min_aspect_ratio The least aspect ratio. Default: None.
    * @param max_shear_ratio Shifts each row by up to this times its height in the image, either way. Default: 0.
    * @param max_crop_size The greatest side of a square that is cropped and scaled to data_shape. Default: -1.
    * @param min_crop_size The least side of that square. Default: -1.
    * @param max_random_scale The greatest factor that the image is scaled by. Default: 1.
    * @param min_random_scale The least factor that the image is scaled by. Default: 1.
    * @param max_random_area The greatest share of the area that random_resized_crop takes. Default: 1.
    * @param min_random_area The least share of the area that random_resized_crop takes. Default: 1.
    * @param max_img_size The greatest side of the frame that holds the image after rotating and scaling. Default: 1e+10.
    * @param min_img_size The least side of that frame. Default: 0.
    * @param brightness Multiplies the brightness by a factor within this of 1. Default: 0.
    * @param contrast Multiplies the contrast by a factor within this of 1. Default: 0.
    * @param saturation Multiplies the saturation by a factor within this of 1. Default: 0.
    * @param pca_noise The deviation of noise along the principal components of ImageNet's colours. Default: 0.
    * @param random_h Shifts the hue, which runs to 180, by up to this either way. Default: 0.
    * @param random_s Shifts the saturation, which runs to 255, by up to this either way. Default: 0.
    * @param random_l Shifts the lightness, which runs to 255, by up to this either way. Default: 0.
    * @param rotate If positive, rotates by so many degrees, instead of by max_rotate_angle. Default: -1.
    * @param fill_value The grey level of borders. Default: 255.
    * @param inter_method 0 is nearest, 1 linear, 2 cubic, 3 by area, 4 Lanczos, 9 chosen by size, 10 at random. Default: 1.
    * @param pad The width of a border that is added before cropping. Default: 0. */
  def ImageRecordUInt8Iter(path_imglist: Param[String] = omitted, path_imgrec: Param[String] = omitted, path_imgidx: Param[String] = omitted, aug_seq: Param[String] = omitted, label_width: Param[Long] = omitted, data_shape: Param[Seq[Long]], preprocess_threads: Param[Long] = omitted, verbose: Param[Boolean] = omitted, num_parts: Param[Long] = omitted, part_index: Param[Long] = omitted, device_id: Param[Long] = omitted, shuffle_chunk_size: Param[Long] = omitted, shuffle_chunk_seed: Param[Long] = omitted, seed_aug: Param[Long] = omitted, shuffle: Param[Boolean] = omitted, seed: Param[Long] = omitted, batch_size: Param[Long], round_batch: Param[Boolean] = omitted, prefetch_buffer: Param[Long] = omitted, ctx: Param[String] = omitted, dtype: Param[String] = omitted, resize: Param[Long] = omitted, rand_crop: Param[Boolean] = omitted, random_resized_crop: Param[Boolean] = omitted, max_rotate_angle: Param[Long] = omitted, max_aspect_ratio: Param[Double] = omitted, min_aspect_ratio: Param[Double] = omitted, max_shear_ratio: Param[Double] = omitted, max_crop_size: Param[Long] = omitted, min_crop_size: Param[Long] = omitted, max_random_scale: Param[Double] = omitted, min_random_scale: Param[Double] = omitted, max_random_area: Param[Double] = omitted, min_random_area: Param[Double] = omitted, max_img_size: Param[Double] = omitted, min_img_size: Param[Double] = omitted, brightness: Param[Double] = omitted, contrast: Param[Double] = omitted, saturation: Param[Double] = omitted, pca_noise: Param[Double] = omitted, random_h: Param[Long] = omitted, random_s: Param[Long] = omitted, random_l: Param[Long] = omitted, rotate: Param[Long] = omitted, fill_value: Param[Long] = omitted, inter_method: Param[Long] = omitted, pad: Param[Long] = omitted): R = call("ImageRecordUInt8Iter", Seq(), ("path_imglist", path_imglist), ("path_imgrec", path_imgrec), ("path_imgidx", path_imgidx), ("aug_seq", aug_seq), ("label_width", label_width), ("data_shape", data_shape), ("preprocess_threads", preprocess_threads), ("verbose", verbose), ("num_parts", num_parts), ("part_index", part_index), ("device_id", device_id), ("shuffle_chunk_size", shuffle_chunk_size), ("shuffle_chunk_seed", shuffle_chunk_seed), ("seed_aug", seed_aug), ("shuffle", shuffle), ("seed", seed), ("batch_size", batch_size), ("round_batch", round_batch), ("prefetch_buffer", prefetch_buffer), ("ctx", ctx), ("dtype", dtype), ("resize", resize), ("rand_crop", rand_crop), ("random_resized_crop", random_resized_crop), ("max_rotate_angle", max_rotate_angle), ("max_aspect_ratio", max_aspect_ratio), ("min_aspect_ratio", min_aspect_ratio), ("max_shear_ratio", max_shear_ratio), ("max_crop_size", max_crop_size), ("min_crop_size", min_crop_size), ("max_random_scale", max_random_scale), ("min_random_scale", min_random_scale), ("max_random_area", max_random_area), ("min_random_area", min_random_area), ("max_img_size", max_img_size), ("min_img_size", min_img_size), ("brightness", brightness), ("contrast", contrast), ("saturation", saturation), ("pca_noise", pca_noise), ("random_h", random_h), ("random_s", random_s), ("random_l", random_l), ("rotate", rotate), ("fill_value", fill_value), ("inter_method", inter_method), ("pad", pad))

  /** ImageRecordIter with the dtype int8, which only subtracts the rounded mean.
    * @param path_imglist A list file whose labels replace those in the records, by id.
    * @param path_imgrec The RecordIO file, several with semicolons between them, or a folder of them.
    * @param path_imgidx The records' index. With it, shuffling covers all of the data.
    * @param aug_seq The augmenters to apply, with commas between them. Default: aug_default.
    * @param label_width The number of values in a label. Default: 1.
    * @param data_shape An image's channels, height and width.
    * @param preprocess_threads How many threads decode and augment, up to the number of cores. Default: 4.
    * @param verbose Has no effect, since nothing is logged. Default: true.
    * @param num_parts The number of parts that the data is shared out in. Default: 1.
    * @param part_index Which of the parts to read. Default: 0.
    * @param device_id Batches have the context cpu_pinned with this id, or with -1 cpu(0). Default: 0.
    * @param shuffle_chunk_size When shuffling without an index, reads runs of so many megabytes in a random order. Default: 0.
    * @param shuffle_chunk_seed Decides the order of those runs. Default: 0.
    * @param seed_aug Decides the augmentations, instead of seed. Default: None.
    * @param shuffle Whether each epoch has a new random order. Default: false.
    * @param seed Decides the order and the augmentations. Default: 0.
    * @param batch_size The number of examples in a batch.
    * @param round_batch Whether the last batch is filled from the start of the data, so that the next epoch begins after those examples. Default: true.
    * @param prefetch_buffer How many batches are prepared ahead. Default: 4.
    * @param ctx With cpu, images are prepared on as many threads as operators use, instead of on preprocess_threads. One of "cpu", "gpu". Default: gpu.
    * @param dtype The data's dtype. None is float32. One of None, "bfloat16", "float16", "float32", "float64", "int32", "int64", "int8", "uint8". Default: None.
    * @param resize First scales the image to a shorter side of this length. -1 does not. Default: -1.
    * @param rand_crop Whether the crop is at a random place, instead of the centre. Default: false.
    * @param random_resized_crop Whether to crop a random area with a random aspect ratio, and scale it to data_shape. Default: false.
    * @param max_rotate_angle Rotates by up to so many degrees either way. Default: 0.
    * @param max_aspect_ratio The greatest aspect ratio, or without min_aspect_ratio its greatest distance from 1. Default: 0.
    * @param min_aspect_ratio The least aspect ratio. Default: None.
    * @param max_shear_ratio Shifts each row by up to this times its height in the image, either way. Default: 0.
    * @param max_crop_size The greatest side of a square that is cropped and scaled to data_shape. Default: -1.
    * @param min_crop_size The least side of that square. Default: -1.
    * @param max_random_scale The greatest factor that the image is scaled by. Default: 1.
    * @param min_random_scale The least factor that the image is scaled by. Default: 1.
    * @param max_random_area The greatest share of the area that random_resized_crop takes. Default: 1.
    * @param min_random_area The least share of the area that random_resized_crop takes. Default: 1.
    * @param max_img_size The greatest side of the frame that holds the image after rotating and scaling. Default: 1e+10.
    * @param min_img_size The least side of that frame. Default: 0.
    * @param brightness Multiplies the brightness by a factor within this of 1. Default: 0.
    * @param contrast Multiplies the contrast by a factor within this of 1. Default: 0.
    * @param saturation Multiplies the saturation by a factor within this of 1. Default: 0.
    * @param pca_noise The deviation of noise along the principal components of ImageNet's colours. Default: 0.
    * @param random_h Shifts the hue, which runs to 180, by up to this either way. Default: 0.
    * @param random_s Shifts the saturation, which runs to 255, by up to this either way. Default: 0.
    * @param random_l Shifts the lightness, which runs to 255, by up to this either way. Default: 0.
    * @param rotate If positive, rotates by so many degrees, instead of by max_rotate_angle. Default: -1.
    * @param fill_value The grey level of borders. Default: 255.
    * @param inter_method 0 is nearest, 1 linear, 2 cubic, 3 by area, 4 Lanczos, 9 chosen by size, 10 at random. Default: 1.
    * @param pad The width of a border that is added before cropping. Default: 0. */
  def ImageRecordInt8Iter(path_imglist: Param[String] = omitted, path_imgrec: Param[String] = omitted, path_imgidx: Param[String] = omitted, aug_seq: Param[String] = omitted, label_width: Param[Long] = omitted, data_shape: Param[Seq[Long]], preprocess_threads: Param[Long] = omitted, verbose: Param[Boolean] = omitted, num_parts: Param[Long] = omitted, part_index: Param[Long] = omitted, device_id: Param[Long] = omitted, shuffle_chunk_size: Param[Long] = omitted, shuffle_chunk_seed: Param[Long] = omitted, seed_aug: Param[Long] = omitted, shuffle: Param[Boolean] = omitted, seed: Param[Long] = omitted, batch_size: Param[Long], round_batch: Param[Boolean] = omitted, prefetch_buffer: Param[Long] = omitted, ctx: Param[String] = omitted, dtype: Param[String] = omitted, resize: Param[Long] = omitted, rand_crop: Param[Boolean] = omitted, random_resized_crop: Param[Boolean] = omitted, max_rotate_angle: Param[Long] = omitted, max_aspect_ratio: Param[Double] = omitted, min_aspect_ratio: Param[Double] = omitted, max_shear_ratio: Param[Double] = omitted, max_crop_size: Param[Long] = omitted, min_crop_size: Param[Long] = omitted, max_random_scale: Param[Double] = omitted, min_random_scale: Param[Double] = omitted, max_random_area: Param[Double] = omitted, min_random_area: Param[Double] = omitted, max_img_size: Param[Double] = omitted, min_img_size: Param[Double] = omitted, brightness: Param[Double] = omitted, contrast: Param[Double] = omitted, saturation: Param[Double] = omitted, pca_noise: Param[Double] = omitted, random_h: Param[Long] = omitted, random_s: Param[Long] = omitted, random_l: Param[Long] = omitted, rotate: Param[Long] = omitted, fill_value: Param[Long] = omitted, inter_method: Param[Long] = omitted, pad: Param[Long] = omitted): R = call("ImageRecordInt8Iter", Seq(), ("path_imglist", path_imglist), ("path_imgrec", path_imgrec), ("path_imgidx", path_imgidx), ("aug_seq", aug_seq), ("label_width", label_width), ("data_shape", data_shape), ("preprocess_threads", preprocess_threads), ("verbose", verbose), ("num_parts", num_parts), ("part_index", part_index), ("device_id", device_id), ("shuffle_chunk_size", shuffle_chunk_size), ("shuffle_chunk_seed", shuffle_chunk_seed), ("seed_aug", seed_aug), ("shuffle", shuffle), ("seed", seed), ("batch_size", batch_size), ("round_batch", round_batch), ("prefetch_buffer", prefetch_buffer), ("ctx", ctx), ("dtype", dtype), ("resize", resize), ("rand_crop", rand_crop), ("random_resized_crop", random_resized_crop), ("max_rotate_angle", max_rotate_angle), ("max_aspect_ratio", max_aspect_ratio), ("min_aspect_ratio", min_aspect_ratio), ("max_shear_ratio", max_shear_ratio), ("max_crop_size", max_crop_size), ("min_crop_size", min_crop_size), ("max_random_scale", max_random_scale), ("min_random_scale", min_random_scale), ("max_random_area", max_random_area), ("min_random_area", min_random_area), ("max_img_size", max_img_size), ("min_img_size", min_img_size), ("brightness", brightness), ("contrast", contrast), ("saturation", saturation), ("pca_noise", pca_noise), ("random_h", random_h), ("random_s", random_s), ("random_l", random_l), ("rotate", rotate), ("fill_value", fill_value), ("inter_method", inter_method), ("pad", pad))

  /** CSR batches from LibSVM files, whose features are numbered from zero.
    * @param data_libsvm The examples' file, or a folder of them.
    * @param data_shape The number of features, as a shape of one axis.
    * @param label_libsvm A file or folder whose features are the labels. With NULL, the label is the first value on each example's line. Default: NULL.
    * @param label_shape The number of features in label_libsvm, as a shape of one axis. Default: [1].
    * @param num_parts The number of parts that the data is shared out in. Default: 1.
    * @param part_index Which of the parts to read. Default: 0.
    * @param batch_size The number of examples in a batch.
    * @param round_batch Whether the last batch is filled from the start of the data, so that the next epoch begins after those examples. Default: true.
    * @param prefetch_buffer How many batches are prepared ahead. Default: 4.
    * @param ctx With cpu, images are prepared on as many threads as operators use, instead of on preprocess_threads. One of "cpu", "gpu". Default: gpu.
    * @param dtype The data's dtype. None is float32. One of None, "bfloat16", "float16", "float32", "float64", "int32", "int64", "int8", "uint8". Default: None. */
  def LibSVMIter(data_libsvm: Param[String], data_shape: Param[Seq[Long]], label_libsvm: Param[String] = omitted, label_shape: Param[Seq[Long]] = omitted, num_parts: Param[Long] = omitted, part_index: Param[Long] = omitted, batch_size: Param[Long], round_batch: Param[Boolean] = omitted, prefetch_buffer: Param[Long] = omitted, ctx: Param[String] = omitted, dtype: Param[String] = omitted): R = call("LibSVMIter", Seq(), ("data_libsvm", data_libsvm), ("data_shape", data_shape), ("label_libsvm", label_libsvm), ("label_shape", label_shape), ("num_parts", num_parts), ("part_index", part_index), ("batch_size", batch_size), ("round_batch", round_batch), ("prefetch_buffer", prefetch_buffer), ("ctx", ctx), ("dtype", dtype))

  /** Whole batches from MNIST's files, with levels divided by 256.
    * @param image The images' file, unpacked. Default: ./train-images-idx3-ubyte.
    * @param label The labels' file, unpacked. Default: ./train-labels-idx1-ubyte.
    * @param batch_size The number of examples in a batch. Those that do not fill a last one are left out. Default: 128.
    * @param shuffle Whether the examples come in a random order, the same in every epoch. Default: true.
    * @param flat Whether each image is a vector. Default: false.
    * @param seed Decides the random order. Default: 0.
    * @param silent Has no effect, since nothing is logged. Default: false.
    * @param num_parts The number of parts that the data is shared out in. Default: 1.
    * @param part_index Which of the parts to read. Default: 0.
    * @param prefetch_buffer How many batches are prepared ahead. Default: 4.
    * @param ctx With cpu, images are prepared on as many threads as operators use, instead of on preprocess_threads. One of "cpu", "gpu". Default: gpu.
    * @param dtype The data's dtype. None is float32. One of None, "bfloat16", "float16", "float32", "float64", "int32", "int64", "int8", "uint8". Default: None. */
  def MNISTIter(image: Param[String] = omitted, label: Param[String] = omitted, batch_size: Param[Long] = omitted, shuffle: Param[Boolean] = omitted, flat: Param[Boolean] = omitted, seed: Param[Long] = omitted, silent: Param[Boolean] = omitted, num_parts: Param[Long] = omitted, part_index: Param[Long] = omitted, prefetch_buffer: Param[Long] = omitted, ctx: Param[String] = omitted, dtype: Param[String] = omitted): R = call("MNISTIter", Seq(), ("image", image), ("label", label), ("batch_size", batch_size), ("shuffle", shuffle), ("flat", flat), ("seed", seed), ("silent", silent), ("num_parts", num_parts), ("part_index", part_index), ("prefetch_buffer", prefetch_buffer), ("ctx", ctx), ("dtype", dtype))
}
