# Generated from the registry by bindings/generate_operators.py; `make operators` updates it.

"""
    CSVIter(; data_csv, data_shape, label_csv, label_shape, batch_size, round_batch, prefetch_buffer, ctx, dtype)

Dense batches from CSV files of numbers, with an example on each line.

- `data_csv`: The examples' file, or a folder of them.
- `data_shape`: The shape that each line's values take.
- `label_csv`: The labels' file, or a folder of them. With NULL every label is 0. Default: NULL.
- `label_shape`: The shape of one label. Default: [1].
- `batch_size`: The number of examples in a batch.
- `round_batch`: Whether the last batch is filled from the start of the data, so that the next epoch begins after those examples. Default: true.
- `prefetch_buffer`: How many batches are prepared ahead. Default: 4.
- `ctx`: With cpu, images are prepared on as many threads as operators use, instead of on preprocess_threads. One of "cpu", "gpu". Default: gpu.
- `dtype`: The data's dtype. None is float32. One of None, "bfloat16", "float16", "float32", "float64", "int32", "int64", "int8", "uint8". Default: None.
"""
@iterator CSVIter(; data_csv, data_shape, label_csv = omitted, label_shape = omitted, batch_size, round_batch = omitted, prefetch_buffer = omitted, ctx = omitted, dtype = omitted) "CSVIter"

"""
    ImageDetRecordIter(; path_imglist, path_imgrec, aug_seq, label_width, data_shape, preprocess_threads, verbose, num_parts, part_index, shuffle_chunk_size, shuffle_chunk_seed, label_pad_width, label_pad_value, shuffle, seed, batch_size, round_batch, prefetch_buffer, ctx, dtype, resize, rand_crop_prob, min_crop_scales, max_crop_scales, min_crop_aspect_ratios, max_crop_aspect_ratios, min_crop_overlaps, max_crop_overlaps, min_crop_sample_coverages, max_crop_sample_coverages, min_crop_object_coverages, max_crop_object_coverages, num_crop_sampler, crop_emit_mode, emit_overlap_thresh, max_crop_trials, rand_pad_prob, max_pad_scale, max_random_hue, random_hue_prob, max_random_saturation, random_saturation_prob, max_random_illumination, random_illumination_prob, max_random_contrast, random_contrast_prob, rand_mirror_prob, fill_value, inter_method, resize_mode, mean_img, mean_r, mean_g, mean_b, mean_a, std_r, std_g, std_b, std_a, scale)

Batches of images from RecordIO files, with boxes that follow the augmentations. A label is the image's channels, height and width, a count, and so many values.

- `path_imglist`: A list file whose labels replace those in the records, by id.
- `path_imgrec`: The RecordIO file, several with semicolons between them, or a folder of them. Default: ./data/imgrec.rec.
- `aug_seq`: The augmenters to apply, with commas between them. Default: det_aug_default.
- `label_width`: The number of values in a label, or -1 if it varies. Default: -1.
- `data_shape`: An image's channels, height and width.
- `preprocess_threads`: How many threads decode and augment, up to the number of cores. Default: 4.
- `verbose`: Has no effect, since nothing is logged. Default: true.
- `num_parts`: The number of parts that the data is shared out in. Default: 1.
- `part_index`: Which of the parts to read. Default: 0.
- `shuffle_chunk_size`: When shuffling without an index, reads runs of so many megabytes in a random order. Default: 0.
- `shuffle_chunk_seed`: Decides the order of those runs. Default: 0.
- `label_pad_width`: The number of values that labels are padded to. Unless positive, that of the longest. Default: 0.
- `label_pad_value`: What labels are padded with. Default: -1.
- `shuffle`: Whether each epoch has a new random order. Default: false.
- `seed`: Decides the order and the augmentations. Default: 0.
- `batch_size`: The number of examples in a batch.
- `round_batch`: Whether the last batch is filled from the start of the data, so that the next epoch begins after those examples. Default: true.
- `prefetch_buffer`: How many batches are prepared ahead. Default: 4.
- `ctx`: With cpu, images are prepared on as many threads as operators use, instead of on preprocess_threads. One of "cpu", "gpu". Default: gpu.
- `dtype`: The data's dtype. None is float32. One of None, "bfloat16", "float16", "float32", "float64", "int32", "int64", "int8", "uint8". Default: None.
- `resize`: First scales the image to a shorter side of this length. -1 does not. Default: -1.
- `rand_crop_prob`: The chance of cropping. Default: 0.
- `min_crop_scales`: For each sampler, the least root of the share of the area that a crop takes. Default: [0].
- `max_crop_scales`: The greatest such root. Default: [1].
- `min_crop_aspect_ratios`: For each sampler, a crop's least width over height. Default: [1].
- `max_crop_aspect_ratios`: The greatest such ratio. Default: [1].
- `min_crop_overlaps`: For each sampler, the least intersection over union of a crop and some object. Default: [0].
- `max_crop_overlaps`: The greatest such overlap. Default: [1].
- `min_crop_sample_coverages`: For each sampler, the least share of a crop that this object covers. Default: [0].
- `max_crop_sample_coverages`: The greatest such share of a crop. Default: [1].
- `min_crop_object_coverages`: For each sampler, the least share of this object that a crop covers. Default: [0].
- `max_crop_object_coverages`: The greatest such share of the object. Default: [1].
- `num_crop_sampler`: The number of samplers, which are tried in a random order. One value serves them all. Default: 1.
- `crop_emit_mode`: Whether a crop keeps the objects whose centre it has, or those that it overlaps enough. One of "center", "overlap". Default: center.
- `emit_overlap_thresh`: The share of an object that is enough. Default: 0.3.
- `max_crop_trials`: For each sampler, how many crops it tries. Default: [25].
- `rand_pad_prob`: The chance of adding a border. Default: 0.
- `max_pad_scale`: The greatest factor that a border makes each side grow by. Default: 1.
- `max_random_hue`: Shifts the hue, which runs to 180, by up to this either way. Default: 0.
- `random_hue_prob`: The chance of shifting the hue. Default: 0.
- `max_random_saturation`: Shifts the saturation, which runs to 255, by up to this either way. Default: 0.
- `random_saturation_prob`: The chance of shifting the saturation. Default: 0.
- `max_random_illumination`: Shifts the lightness, which runs to 255, by up to this either way. Default: 0.
- `random_illumination_prob`: The chance of shifting the lightness. Default: 0.
- `max_random_contrast`: Multiplies the levels by a factor within this of 1. Default: 0.
- `random_contrast_prob`: The chance of multiplying the levels. Default: 0.
- `rand_mirror_prob`: The chance of swapping left and right. Default: 0.
- `fill_value`: The grey level of borders. Default: 127.
- `inter_method`: 0 is nearest, 1 linear, 2 cubic, 3 by area, 4 Lanczos, 9 chosen by size, 10 at random. Default: 1.
- `resize_mode`: force stretches the image to data_shape, fit scales it in proportion to lie within that, and shrink does so only if it is larger. One of "fit", "force", "shrink". Default: force.
- `mean_img`: The file of a mean image to subtract, instead of the channels' means. If it does not exist, it is computed and saved.
- `mean_r`: What is subtracted from red, or from grey. Default: 0.
- `mean_g`: What is subtracted from green. Default: 0.
- `mean_b`: What is subtracted from blue. Default: 0.
- `mean_a`: What is subtracted from alpha. Default: 0.
- `std_r`: What red or grey is then divided by, if it is positive. Default: 0.
- `std_g`: What green is then divided by, if it is positive. Default: 0.
- `std_b`: What blue is then divided by, if it is positive. Default: 0.
- `std_a`: What alpha is then divided by, if it is positive. Default: 0.
- `scale`: What every value is multiplied by in the end. Default: 1.
"""
@iterator ImageDetRecordIter(; path_imglist = omitted, path_imgrec = omitted, aug_seq = omitted, label_width = omitted, data_shape, preprocess_threads = omitted, verbose = omitted, num_parts = omitted, part_index = omitted, shuffle_chunk_size = omitted, shuffle_chunk_seed = omitted, label_pad_width = omitted, label_pad_value = omitted, shuffle = omitted, seed = omitted, batch_size, round_batch = omitted, prefetch_buffer = omitted, ctx = omitted, dtype = omitted, resize = omitted, rand_crop_prob = omitted, min_crop_scales = omitted, max_crop_scales = omitted, min_crop_aspect_ratios = omitted, max_crop_aspect_ratios = omitted, min_crop_overlaps = omitted, max_crop_overlaps = omitted, min_crop_sample_coverages = omitted, max_crop_sample_coverages = omitted, min_crop_object_coverages = omitted, max_crop_object_coverages = omitted, num_crop_sampler = omitted, crop_emit_mode = omitted, emit_overlap_thresh = omitted, max_crop_trials = omitted, rand_pad_prob = omitted, max_pad_scale = omitted, max_random_hue = omitted, random_hue_prob = omitted, max_random_saturation = omitted, random_saturation_prob = omitted, max_random_illumination = omitted, random_illumination_prob = omitted, max_random_contrast = omitted, random_contrast_prob = omitted, rand_mirror_prob = omitted, fill_value = omitted, inter_method = omitted, resize_mode = omitted, mean_img = omitted, mean_r = omitted, mean_g = omitted, mean_b = omitted, mean_a = omitted, std_r = omitted, std_g = omitted, std_b = omitted, std_a = omitted, scale = omitted) "ImageDetRecordIter"

"""
    ImageRecordIter_v1(; path_imglist, path_imgrec, path_imgidx, aug_seq, label_width, data_shape, preprocess_threads, verbose, num_parts, part_index, device_id, shuffle_chunk_size, shuffle_chunk_seed, seed_aug, shuffle, seed, batch_size, round_batch, prefetch_buffer, ctx, dtype, resize, rand_crop, random_resized_crop, max_rotate_angle, max_aspect_ratio, min_aspect_ratio, max_shear_ratio, max_crop_size, min_crop_size, max_random_scale, min_random_scale, max_random_area, min_random_area, max_img_size, min_img_size, brightness, contrast, saturation, pca_noise, random_h, random_s, random_l, rotate, fill_value, inter_method, pad, mirror, rand_mirror, mean_img, mean_r, mean_g, mean_b, mean_a, std_r, std_g, std_b, std_a, scale, max_random_contrast, max_random_illumination)

An older ImageRecordIter, which uses no index.

- `path_imglist`: A list file whose labels replace those in the records, by id.
- `path_imgrec`: The RecordIO file, several with semicolons between them, or a folder of them.
- `path_imgidx`: The records' index. With it, shuffling covers all of the data.
- `aug_seq`: The augmenters to apply, with commas between them. Default: aug_default.
- `label_width`: The number of values in a label. Default: 1.
- `data_shape`: An image's channels, height and width.
- `preprocess_threads`: How many threads decode and augment, up to the number of cores. Default: 4.
- `verbose`: Has no effect, since nothing is logged. Default: true.
- `num_parts`: The number of parts that the data is shared out in. Default: 1.
- `part_index`: Which of the parts to read. Default: 0.
- `device_id`: Batches have the context cpu_pinned with this id, or with -1 cpu(0). Default: 0.
- `shuffle_chunk_size`: When shuffling without an index, reads runs of so many megabytes in a random order. Default: 0.
- `shuffle_chunk_seed`: Decides the order of those runs. Default: 0.
- `seed_aug`: Decides the augmentations, instead of seed. Default: None.
- `shuffle`: Whether each epoch has a new random order. Default: false.
- `seed`: Decides the order and the augmentations. Default: 0.
- `batch_size`: The number of examples in a batch.
- `round_batch`: Whether the last batch is filled from the start of the data, so that the next epoch begins after those examples. Default: true.
- `prefetch_buffer`: How many batches are prepared ahead. Default: 4.
- `ctx`: With cpu, images are prepared on as many threads as operators use, instead of on preprocess_threads. One of "cpu", "gpu". Default: gpu.
- `dtype`: The data's dtype. None is float32. One of None, "bfloat16", "float16", "float32", "float64", "int32", "int64", "int8", "uint8". Default: None.
- `resize`: First scales the image to a shorter side of this length. -1 does not. Default: -1.
- `rand_crop`: Whether the crop is at a random place, instead of the centre. Default: false.
- `random_resized_crop`: Whether to crop a random area with a random aspect ratio, and scale it to data_shape. Default: false.
- `max_rotate_angle`: Rotates by up to so many degrees either way. Default: 0.
- `max_aspect_ratio`: The greatest aspect ratio, or without min_aspect_ratio its greatest distance from 1. Default: 0.
- `min_aspect_ratio`: The least aspect ratio. Default: None.
- `max_shear_ratio`: Shifts each row by up to this times its height in the image, either way. Default: 0.
- `max_crop_size`: The greatest side of a square that is cropped and scaled to data_shape. Default: -1.
- `min_crop_size`: The least side of that square. Default: -1.
- `max_random_scale`: The greatest factor that the image is scaled by. Default: 1.
- `min_random_scale`: The least factor that the image is scaled by. Default: 1.
- `max_random_area`: The greatest share of the area that random_resized_crop takes. Default: 1.
- `min_random_area`: The least share of the area that random_resized_crop takes. Default: 1.
- `max_img_size`: The greatest side of the frame that holds the image after rotating and scaling. Default: 1e+10.
- `min_img_size`: The least side of that frame. Default: 0.
- `brightness`: Multiplies the brightness by a factor within this of 1. Default: 0.
- `contrast`: Multiplies the contrast by a factor within this of 1. Default: 0.
- `saturation`: Multiplies the saturation by a factor within this of 1. Default: 0.
- `pca_noise`: The deviation of noise along the principal components of ImageNet's colours. Default: 0.
- `random_h`: Shifts the hue, which runs to 180, by up to this either way. Default: 0.
- `random_s`: Shifts the saturation, which runs to 255, by up to this either way. Default: 0.
- `random_l`: Shifts the lightness, which runs to 255, by up to this either way. Default: 0.
- `rotate`: If positive, rotates by so many degrees, instead of by max_rotate_angle. Default: -1.
- `fill_value`: The grey level of borders. Default: 255.
- `inter_method`: 0 is nearest, 1 linear, 2 cubic, 3 by area, 4 Lanczos, 9 chosen by size, 10 at random. Default: 1.
- `pad`: The width of a border that is added before cropping. Default: 0.
- `mirror`: Whether to swap left and right in every image. Default: false.
- `rand_mirror`: Whether to swap left and right in half of the images. Default: false.
- `mean_img`: The file of a mean image to subtract, instead of the channels' means. If it does not exist, it is computed and saved.
- `mean_r`: What is subtracted from red, or from grey. Default: 0.
- `mean_g`: What is subtracted from green. Default: 0.
- `mean_b`: What is subtracted from blue. Default: 0.
- `mean_a`: What is subtracted from alpha. Default: 0.
- `std_r`: What red or grey is then divided by. Default: 1.
- `std_g`: What green is then divided by. Default: 1.
- `std_b`: What blue is then divided by. Default: 1.
- `std_a`: What alpha is then divided by. Default: 1.
- `scale`: What every value is multiplied by in the end. Default: 1.
- `max_random_contrast`: Multiplies the distance from the mean by a factor within this of 1. Default: 0.
- `max_random_illumination`: Adds up to so many levels, either way. Default: 0.
"""
@iterator ImageRecordIter_v1(; path_imglist = omitted, path_imgrec = omitted, path_imgidx = omitted, aug_seq = omitted, label_width = omitted, data_shape, preprocess_threads = omitted, verbose = omitted, num_parts = omitted, part_index = omitted, device_id = omitted, shuffle_chunk_size = omitted, shuffle_chunk_seed = omitted, seed_aug = omitted, shuffle = omitted, seed = omitted, batch_size, round_batch = omitted, prefetch_buffer = omitted, ctx = omitted, dtype = omitted, resize = omitted, rand_crop = omitted, random_resized_crop = omitted, max_rotate_angle = omitted, max_aspect_ratio = omitted, min_aspect_ratio = omitted, max_shear_ratio = omitted, max_crop_size = omitted, min_crop_size = omitted, max_random_scale = omitted, min_random_scale = omitted, max_random_area = omitted, min_random_area = omitted, max_img_size = omitted, min_img_size = omitted, brightness = omitted, contrast = omitted, saturation = omitted, pca_noise = omitted, random_h = omitted, random_s = omitted, random_l = omitted, rotate = omitted, fill_value = omitted, inter_method = omitted, pad = omitted, mirror = omitted, rand_mirror = omitted, mean_img = omitted, mean_r = omitted, mean_g = omitted, mean_b = omitted, mean_a = omitted, std_r = omitted, std_g = omitted, std_b = omitted, std_a = omitted, scale = omitted, max_random_contrast = omitted, max_random_illumination = omitted) "ImageRecordIter_v1"

"""
    ImageRecordUInt8Iter_v1(; path_imglist, path_imgrec, path_imgidx, aug_seq, label_width, data_shape, preprocess_threads, verbose, num_parts, part_index, device_id, shuffle_chunk_size, shuffle_chunk_seed, seed_aug, shuffle, seed, batch_size, round_batch, prefetch_buffer, ctx, dtype, resize, rand_crop, random_resized_crop, max_rotate_angle, max_aspect_ratio, min_aspect_ratio, max_shear_ratio, max_crop_size, min_crop_size, max_random_scale, min_random_scale, max_random_area, min_random_area, max_img_size, min_img_size, brightness, contrast, saturation, pca_noise, random_h, random_s, random_l, rotate, fill_value, inter_method, pad)

An older ImageRecordUInt8Iter, which uses no index and does not mirror.

- `path_imglist`: A list file whose labels replace those in the records, by id.
- `path_imgrec`: The RecordIO file, several with semicolons between them, or a folder of them.
- `path_imgidx`: The records' index. With it, shuffling covers all of the data.
- `aug_seq`: The augmenters to apply, with commas between them. Default: aug_default.
- `label_width`: The number of values in a label. Default: 1.
- `data_shape`: An image's channels, height and width.
- `preprocess_threads`: How many threads decode and augment, up to the number of cores. Default: 4.
- `verbose`: Has no effect, since nothing is logged. Default: true.
- `num_parts`: The number of parts that the data is shared out in. Default: 1.
- `part_index`: Which of the parts to read. Default: 0.
- `device_id`: Batches have the context cpu_pinned with this id, or with -1 cpu(0). Default: 0.
- `shuffle_chunk_size`: When shuffling without an index, reads runs of so many megabytes in a random order. Default: 0.
- `shuffle_chunk_seed`: Decides the order of those runs. Default: 0.
- `seed_aug`: Decides the augmentations, instead of seed. Default: None.
- `shuffle`: Whether each epoch has a new random order. Default: false.
- `seed`: Decides the order and the augmentations. Default: 0.
- `batch_size`: The number of examples in a batch.
- `round_batch`: Whether the last batch is filled from the start of the data, so that the next epoch begins after those examples. Default: true.
- `prefetch_buffer`: How many batches are prepared ahead. Default: 4.
- `ctx`: With cpu, images are prepared on as many threads as operators use, instead of on preprocess_threads. One of "cpu", "gpu". Default: gpu.
- `dtype`: The data's dtype. None is float32. One of None, "bfloat16", "float16", "float32", "float64", "int32", "int64", "int8", "uint8". Default: None.
- `resize`: First scales the image to a shorter side of this length. -1 does not. Default: -1.
- `rand_crop`: Whether the crop is at a random place, instead of the centre. Default: false.
- `random_resized_crop`: Whether to crop a random area with a random aspect ratio, and scale it to data_shape. Default: false.
- `max_rotate_angle`: Rotates by up to so many degrees either way. Default: 0.
- `max_aspect_ratio`: The greatest aspect ratio, or without min_aspect_ratio its greatest distance from 1. Default: 0.
- `min_aspect_ratio`: The least aspect ratio. Default: None.
- `max_shear_ratio`: Shifts each row by up to this times its height in the image, either way. Default: 0.
- `max_crop_size`: The greatest side of a square that is cropped and scaled to data_shape. Default: -1.
- `min_crop_size`: The least side of that square. Default: -1.
- `max_random_scale`: The greatest factor that the image is scaled by. Default: 1.
- `min_random_scale`: The least factor that the image is scaled by. Default: 1.
- `max_random_area`: The greatest share of the area that random_resized_crop takes. Default: 1.
- `min_random_area`: The least share of the area that random_resized_crop takes. Default: 1.
- `max_img_size`: The greatest side of the frame that holds the image after rotating and scaling. Default: 1e+10.
- `min_img_size`: The least side of that frame. Default: 0.
- `brightness`: Multiplies the brightness by a factor within this of 1. Default: 0.
- `contrast`: Multiplies the contrast by a factor within this of 1. Default: 0.
- `saturation`: Multiplies the saturation by a factor within this of 1. Default: 0.
- `pca_noise`: The deviation of noise along the principal components of ImageNet's colours. Default: 0.
- `random_h`: Shifts the hue, which runs to 180, by up to this either way. Default: 0.
- `random_s`: Shifts the saturation, which runs to 255, by up to this either way. Default: 0.
- `random_l`: Shifts the lightness, which runs to 255, by up to this either way. Default: 0.
- `rotate`: If positive, rotates by so many degrees, instead of by max_rotate_angle. Default: -1.
- `fill_value`: The grey level of borders. Default: 255.
- `inter_method`: 0 is nearest, 1 linear, 2 cubic, 3 by area, 4 Lanczos, 9 chosen by size, 10 at random. Default: 1.
- `pad`: The width of a border that is added before cropping. Default: 0.
"""
@iterator ImageRecordUInt8Iter_v1(; path_imglist = omitted, path_imgrec = omitted, path_imgidx = omitted, aug_seq = omitted, label_width = omitted, data_shape, preprocess_threads = omitted, verbose = omitted, num_parts = omitted, part_index = omitted, device_id = omitted, shuffle_chunk_size = omitted, shuffle_chunk_seed = omitted, seed_aug = omitted, shuffle = omitted, seed = omitted, batch_size, round_batch = omitted, prefetch_buffer = omitted, ctx = omitted, dtype = omitted, resize = omitted, rand_crop = omitted, random_resized_crop = omitted, max_rotate_angle = omitted, max_aspect_ratio = omitted, min_aspect_ratio = omitted, max_shear_ratio = omitted, max_crop_size = omitted, min_crop_size = omitted, max_random_scale = omitted, min_random_scale = omitted, max_random_area = omitted, min_random_area = omitted, max_img_size = omitted, min_img_size = omitted, brightness = omitted, contrast = omitted, saturation = omitted, pca_noise = omitted, random_h = omitted, random_s = omitted, random_l = omitted, rotate = omitted, fill_value = omitted, inter_method = omitted, pad = omitted) "ImageRecordUInt8Iter_v1"

"""
    ImageRecordIter(; path_imglist, path_imgrec, path_imgidx, aug_seq, label_width, data_shape, preprocess_threads, verbose, num_parts, part_index, device_id, shuffle_chunk_size, shuffle_chunk_seed, seed_aug, shuffle, seed, batch_size, round_batch, prefetch_buffer, ctx, dtype, resize, rand_crop, random_resized_crop, max_rotate_angle, max_aspect_ratio, min_aspect_ratio, max_shear_ratio, max_crop_size, min_crop_size, max_random_scale, min_random_scale, max_random_area, min_random_area, max_img_size, min_img_size, brightness, contrast, saturation, pca_noise, random_h, random_s, random_l, rotate, fill_value, inter_method, pad, mirror, rand_mirror, mean_img, mean_r, mean_g, mean_b, mean_a, std_r, std_g, std_b, std_a, scale, max_random_contrast, max_random_illumination)

Batches of augmented and normalised images from RecordIO files.

- `path_imglist`: A list file whose labels replace those in the records, by id.
- `path_imgrec`: The RecordIO file, several with semicolons between them, or a folder of them.
- `path_imgidx`: The records' index. With it, shuffling covers all of the data.
- `aug_seq`: The augmenters to apply, with commas between them. Default: aug_default.
- `label_width`: The number of values in a label. Default: 1.
- `data_shape`: An image's channels, height and width.
- `preprocess_threads`: How many threads decode and augment, up to the number of cores. Default: 4.
- `verbose`: Has no effect, since nothing is logged. Default: true.
- `num_parts`: The number of parts that the data is shared out in. Default: 1.
- `part_index`: Which of the parts to read. Default: 0.
- `device_id`: Batches have the context cpu_pinned with this id, or with -1 cpu(0). Default: 0.
- `shuffle_chunk_size`: When shuffling without an index, reads runs of so many megabytes in a random order. Default: 0.
- `shuffle_chunk_seed`: Decides the order of those runs. Default: 0.
- `seed_aug`: Decides the augmentations, instead of seed. Default: None.
- `shuffle`: Whether each epoch has a new random order. Default: false.
- `seed`: Decides the order and the augmentations. Default: 0.
- `batch_size`: The number of examples in a batch.
- `round_batch`: Whether the last batch is filled from the start of the data, so that the next epoch begins after those examples. Default: true.
- `prefetch_buffer`: How many batches are prepared ahead. Default: 4.
- `ctx`: With cpu, images are prepared on as many threads as operators use, instead of on preprocess_threads. One of "cpu", "gpu". Default: gpu.
- `dtype`: The data's dtype. None is float32. One of None, "bfloat16", "float16", "float32", "float64", "int32", "int64", "int8", "uint8". Default: None.
- `resize`: First scales the image to a shorter side of this length. -1 does not. Default: -1.
- `rand_crop`: Whether the crop is at a random place, instead of the centre. Default: false.
- `random_resized_crop`: Whether to crop a random area with a random aspect ratio, and scale it to data_shape. Default: false.
- `max_rotate_angle`: Rotates by up to so many degrees either way. Default: 0.
- `max_aspect_ratio`: The greatest aspect ratio, or without min_aspect_ratio its greatest distance from 1. Default: 0.
- `min_aspect_ratio`: The least aspect ratio. Default: None.
- `max_shear_ratio`: Shifts each row by up to this times its height in the image, either way. Default: 0.
- `max_crop_size`: The greatest side of a square that is cropped and scaled to data_shape. Default: -1.
- `min_crop_size`: The least side of that square. Default: -1.
- `max_random_scale`: The greatest factor that the image is scaled by. Default: 1.
- `min_random_scale`: The least factor that the image is scaled by. Default: 1.
- `max_random_area`: The greatest share of the area that random_resized_crop takes. Default: 1.
- `min_random_area`: The least share of the area that random_resized_crop takes. Default: 1.
- `max_img_size`: The greatest side of the frame that holds the image after rotating and scaling. Default: 1e+10.
- `min_img_size`: The least side of that frame. Default: 0.
- `brightness`: Multiplies the brightness by a factor within this of 1. Default: 0.
- `contrast`: Multiplies the contrast by a factor within this of 1. Default: 0.
- `saturation`: Multiplies the saturation by a factor within this of 1. Default: 0.
- `pca_noise`: The deviation of noise along the principal components of ImageNet's colours. Default: 0.
- `random_h`: Shifts the hue, which runs to 180, by up to this either way. Default: 0.
- `random_s`: Shifts the saturation, which runs to 255, by up to this either way. Default: 0.
- `random_l`: Shifts the lightness, which runs to 255, by up to this either way. Default: 0.
- `rotate`: If positive, rotates by so many degrees, instead of by max_rotate_angle. Default: -1.
- `fill_value`: The grey level of borders. Default: 255.
- `inter_method`: 0 is nearest, 1 linear, 2 cubic, 3 by area, 4 Lanczos, 9 chosen by size, 10 at random. Default: 1.
- `pad`: The width of a border that is added before cropping. Default: 0.
- `mirror`: Whether to swap left and right in every image. Default: false.
- `rand_mirror`: Whether to swap left and right in half of the images. Default: false.
- `mean_img`: The file of a mean image to subtract, instead of the channels' means. If it does not exist, it is computed and saved.
- `mean_r`: What is subtracted from red, or from grey. Default: 0.
- `mean_g`: What is subtracted from green. Default: 0.
- `mean_b`: What is subtracted from blue. Default: 0.
- `mean_a`: What is subtracted from alpha. Default: 0.
- `std_r`: What red or grey is then divided by. Default: 1.
- `std_g`: What green is then divided by. Default: 1.
- `std_b`: What blue is then divided by. Default: 1.
- `std_a`: What alpha is then divided by. Default: 1.
- `scale`: What every value is multiplied by in the end. Default: 1.
- `max_random_contrast`: Multiplies the distance from the mean by a factor within this of 1. Default: 0.
- `max_random_illumination`: Adds up to so many levels, either way. Default: 0.
"""
@iterator ImageRecordIter(; path_imglist = omitted, path_imgrec = omitted, path_imgidx = omitted, aug_seq = omitted, label_width = omitted, data_shape, preprocess_threads = omitted, verbose = omitted, num_parts = omitted, part_index = omitted, device_id = omitted, shuffle_chunk_size = omitted, shuffle_chunk_seed = omitted, seed_aug = omitted, shuffle = omitted, seed = omitted, batch_size, round_batch = omitted, prefetch_buffer = omitted, ctx = omitted, dtype = omitted, resize = omitted, rand_crop = omitted, random_resized_crop = omitted, max_rotate_angle = omitted, max_aspect_ratio = omitted, min_aspect_ratio = omitted, max_shear_ratio = omitted, max_crop_size = omitted, min_crop_size = omitted, max_random_scale = omitted, min_random_scale = omitted, max_random_area = omitted, min_random_area = omitted, max_img_size = omitted, min_img_size = omitted, brightness = omitted, contrast = omitted, saturation = omitted, pca_noise = omitted, random_h = omitted, random_s = omitted, random_l = omitted, rotate = omitted, fill_value = omitted, inter_method = omitted, pad = omitted, mirror = omitted, rand_mirror = omitted, mean_img = omitted, mean_r = omitted, mean_g = omitted, mean_b = omitted, mean_a = omitted, std_r = omitted, std_g = omitted, std_b = omitted, std_a = omitted, scale = omitted, max_random_contrast = omitted, max_random_illumination = omitted) "ImageRecordIter"

"""
    ImageRecordUInt8Iter(; path_imglist, path_imgrec, path_imgidx, aug_seq, label_width, data_shape, preprocess_threads, verbose, num_parts, part_index, device_id, shuffle_chunk_size, shuffle_chunk_seed, seed_aug, shuffle, seed, batch_size, round_batch, prefetch_buffer, ctx, dtype, resize, rand_crop, random_resized_crop, max_rotate_angle, max_aspect_ratio, min_aspect_ratio, max_shear_ratio, max_crop_size, min_crop_size, max_random_scale, min_random_scale, max_random_area, min_random_area, max_img_size, min_img_size, brightness, contrast, saturation, pca_noise, random_h, random_s, random_l, rotate, fill_value, inter_method, pad)

ImageRecordIter with the dtype uint8, which leaves the levels as they are.

- `path_imglist`: A list file whose labels replace those in the records, by id.
- `path_imgrec`: The RecordIO file, several with semicolons between them, or a folder of them.
- `path_imgidx`: The records' index. With it, shuffling covers all of the data.
- `aug_seq`: The augmenters to apply, with commas between them. Default: aug_default.
- `label_width`: The number of values in a label. Default: 1.
- `data_shape`: An image's channels, height and width.
- `preprocess_threads`: How many threads decode and augment, up to the number of cores. Default: 4.
- `verbose`: Has no effect, since nothing is logged. Default: true.
- `num_parts`: The number of parts that the data is shared out in. Default: 1.
- `part_index`: Which of the parts to read. Default: 0.
- `device_id`: Batches have the context cpu_pinned with this id, or with -1 cpu(0). Default: 0.
- `shuffle_chunk_size`: When shuffling without an index, reads runs of so many megabytes in a random order. Default: 0.
- `shuffle_chunk_seed`: Decides the order of those runs. Default: 0.
- `seed_aug`: Decides the augmentations, instead of seed. Default: None.
- `shuffle`: Whether each epoch has a new random order. Default: false.
- `seed`: Decides the order and the augmentations. Default: 0.
- `batch_size`: The number of examples in a batch.
- `round_batch`: Whether the last batch is filled from the start of the data, so that the next epoch begins after those examples. Default: true.
- `prefetch_buffer`: How many batches are prepared ahead. Default: 4.
- `ctx`: With cpu, images are prepared on as many threads as operators use, instead of on preprocess_threads. One of "cpu", "gpu". Default: gpu.
- `dtype`: The data's dtype. None is float32. One of None, "bfloat16", "float16", "float32", "float64", "int32", "int64", "int8", "uint8". Default: None.
- `resize`: First scales the image to a shorter side of this length. -1 does not. Default: -1.
- `rand_crop`: Whether the crop is at a random place, instead of the centre. Default: false.
- `random_resized_crop`: Whether to crop a random area with a random aspect ratio, and scale it to data_shape. Default: false.
- `max_rotate_angle`: Rotates by up to so many degrees either way. Default: 0.
- `max_aspect_ratio`: The greatest aspect ratio, or without min_aspect_ratio its greatest distance from 1. Default: 0.
- `min_aspect_ratio`: The least aspect ratio. Default: None.
- `max_shear_ratio`: Shifts each row by up to this times its height in the image, either way. Default: 0.
- `max_crop_size`: The greatest side of a square that is cropped and scaled to data_shape. Default: -1.
- `min_crop_size`: The least side of that square. Default: -1.
- `max_random_scale`: The greatest factor that the image is scaled by. Default: 1.
- `min_random_scale`: The least factor that the image is scaled by. Default: 1.
- `max_random_area`: The greatest share of the area that random_resized_crop takes. Default: 1.
- `min_random_area`: The least share of the area that random_resized_crop takes. Default: 1.
- `max_img_size`: The greatest side of the frame that holds the image after rotating and scaling. Default: 1e+10.
- `min_img_size`: The least side of that frame. Default: 0.
- `brightness`: Multiplies the brightness by a factor within this of 1. Default: 0.
- `contrast`: Multiplies the contrast by a factor within this of 1. Default: 0.
- `saturation`: Multiplies the saturation by a factor within this of 1. Default: 0.
- `pca_noise`: The deviation of noise along the principal components of ImageNet's colours. Default: 0.
- `random_h`: Shifts the hue, which runs to 180, by up to this either way. Default: 0.
- `random_s`: Shifts the saturation, which runs to 255, by up to this either way. Default: 0.
- `random_l`: Shifts the lightness, which runs to 255, by up to this either way. Default: 0.
- `rotate`: If positive, rotates by so many degrees, instead of by max_rotate_angle. Default: -1.
- `fill_value`: The grey level of borders. Default: 255.
- `inter_method`: 0 is nearest, 1 linear, 2 cubic, 3 by area, 4 Lanczos, 9 chosen by size, 10 at random. Default: 1.
- `pad`: The width of a border that is added before cropping. Default: 0.
"""
@iterator ImageRecordUInt8Iter(; path_imglist = omitted, path_imgrec = omitted, path_imgidx = omitted, aug_seq = omitted, label_width = omitted, data_shape, preprocess_threads = omitted, verbose = omitted, num_parts = omitted, part_index = omitted, device_id = omitted, shuffle_chunk_size = omitted, shuffle_chunk_seed = omitted, seed_aug = omitted, shuffle = omitted, seed = omitted, batch_size, round_batch = omitted, prefetch_buffer = omitted, ctx = omitted, dtype = omitted, resize = omitted, rand_crop = omitted, random_resized_crop = omitted, max_rotate_angle = omitted, max_aspect_ratio = omitted, min_aspect_ratio = omitted, max_shear_ratio = omitted, max_crop_size = omitted, min_crop_size = omitted, max_random_scale = omitted, min_random_scale = omitted, max_random_area = omitted, min_random_area = omitted, max_img_size = omitted, min_img_size = omitted, brightness = omitted, contrast = omitted, saturation = omitted, pca_noise = omitted, random_h = omitted, random_s = omitted, random_l = omitted, rotate = omitted, fill_value = omitted, inter_method = omitted, pad = omitted) "ImageRecordUInt8Iter"

"""
    ImageRecordInt8Iter(; path_imglist, path_imgrec, path_imgidx, aug_seq, label_width, data_shape, preprocess_threads, verbose, num_parts, part_index, device_id, shuffle_chunk_size, shuffle_chunk_seed, seed_aug, shuffle, seed, batch_size, round_batch, prefetch_buffer, ctx, dtype, resize, rand_crop, random_resized_crop, max_rotate_angle, max_aspect_ratio, min_aspect_ratio, max_shear_ratio, max_crop_size, min_crop_size, max_random_scale, min_random_scale, max_random_area, min_random_area, max_img_size, min_img_size, brightness, contrast, saturation, pca_noise, random_h, random_s, random_l, rotate, fill_value, inter_method, pad)

ImageRecordIter with the dtype int8, which only subtracts the rounded mean.

- `path_imglist`: A list file whose labels replace those in the records, by id.
- `path_imgrec`: The RecordIO file, several with semicolons between them, or a folder of them.
- `path_imgidx`: The records' index. With it, shuffling covers all of the data.
- `aug_seq`: The augmenters to apply, with commas between them. Default: aug_default.
- `label_width`: The number of values in a label. Default: 1.
- `data_shape`: An image's channels, height and width.
- `preprocess_threads`: How many threads decode and augment, up to the number of cores. Default: 4.
- `verbose`: Has no effect, since nothing is logged. Default: true.
- `num_parts`: The number of parts that the data is shared out in. Default: 1.
- `part_index`: Which of the parts to read. Default: 0.
- `device_id`: Batches have the context cpu_pinned with this id, or with -1 cpu(0). Default: 0.
- `shuffle_chunk_size`: When shuffling without an index, reads runs of so many megabytes in a random order. Default: 0.
- `shuffle_chunk_seed`: Decides the order of those runs. Default: 0.
- `seed_aug`: Decides the augmentations, instead of seed. Default: None.
- `shuffle`: Whether each epoch has a new random order. Default: false.
- `seed`: Decides the order and the augmentations. Default: 0.
- `batch_size`: The number of examples in a batch.
- `round_batch`: Whether the last batch is filled from the start of the data, so that the next epoch begins after those examples. Default: true.
- `prefetch_buffer`: How many batches are prepared ahead. Default: 4.
- `ctx`: With cpu, images are prepared on as many threads as operators use, instead of on preprocess_threads. One of "cpu", "gpu". Default: gpu.
- `dtype`: The data's dtype. None is float32. One of None, "bfloat16", "float16", "float32", "float64", "int32", "int64", "int8", "uint8". Default: None.
- `resize`: First scales the image to a shorter side of this length. -1 does not. Default: -1.
- `rand_crop`: Whether the crop is at a random place, instead of the centre. Default: false.
- `random_resized_crop`: Whether to crop a random area with a random aspect ratio, and scale it to data_shape. Default: false.
- `max_rotate_angle`: Rotates by up to so many degrees either way. Default: 0.
- `max_aspect_ratio`: The greatest aspect ratio, or without min_aspect_ratio its greatest distance from 1. Default: 0.
- `min_aspect_ratio`: The least aspect ratio. Default: None.
- `max_shear_ratio`: Shifts each row by up to this times its height in the image, either way. Default: 0.
- `max_crop_size`: The greatest side of a square that is cropped and scaled to data_shape. Default: -1.
- `min_crop_size`: The least side of that square. Default: -1.
- `max_random_scale`: The greatest factor that the image is scaled by. Default: 1.
- `min_random_scale`: The least factor that the image is scaled by. Default: 1.
- `max_random_area`: The greatest share of the area that random_resized_crop takes. Default: 1.
- `min_random_area`: The least share of the area that random_resized_crop takes. Default: 1.
- `max_img_size`: The greatest side of the frame that holds the image after rotating and scaling. Default: 1e+10.
- `min_img_size`: The least side of that frame. Default: 0.
- `brightness`: Multiplies the brightness by a factor within this of 1. Default: 0.
- `contrast`: Multiplies the contrast by a factor within this of 1. Default: 0.
- `saturation`: Multiplies the saturation by a factor within this of 1. Default: 0.
- `pca_noise`: The deviation of noise along the principal components of ImageNet's colours. Default: 0.
- `random_h`: Shifts the hue, which runs to 180, by up to this either way. Default: 0.
- `random_s`: Shifts the saturation, which runs to 255, by up to this either way. Default: 0.
- `random_l`: Shifts the lightness, which runs to 255, by up to this either way. Default: 0.
- `rotate`: If positive, rotates by so many degrees, instead of by max_rotate_angle. Default: -1.
- `fill_value`: The grey level of borders. Default: 255.
- `inter_method`: 0 is nearest, 1 linear, 2 cubic, 3 by area, 4 Lanczos, 9 chosen by size, 10 at random. Default: 1.
- `pad`: The width of a border that is added before cropping. Default: 0.
"""
@iterator ImageRecordInt8Iter(; path_imglist = omitted, path_imgrec = omitted, path_imgidx = omitted, aug_seq = omitted, label_width = omitted, data_shape, preprocess_threads = omitted, verbose = omitted, num_parts = omitted, part_index = omitted, device_id = omitted, shuffle_chunk_size = omitted, shuffle_chunk_seed = omitted, seed_aug = omitted, shuffle = omitted, seed = omitted, batch_size, round_batch = omitted, prefetch_buffer = omitted, ctx = omitted, dtype = omitted, resize = omitted, rand_crop = omitted, random_resized_crop = omitted, max_rotate_angle = omitted, max_aspect_ratio = omitted, min_aspect_ratio = omitted, max_shear_ratio = omitted, max_crop_size = omitted, min_crop_size = omitted, max_random_scale = omitted, min_random_scale = omitted, max_random_area = omitted, min_random_area = omitted, max_img_size = omitted, min_img_size = omitted, brightness = omitted, contrast = omitted, saturation = omitted, pca_noise = omitted, random_h = omitted, random_s = omitted, random_l = omitted, rotate = omitted, fill_value = omitted, inter_method = omitted, pad = omitted) "ImageRecordInt8Iter"

"""
    LibSVMIter(; data_libsvm, data_shape, label_libsvm, label_shape, num_parts, part_index, batch_size, round_batch, prefetch_buffer, ctx, dtype)

CSR batches from LibSVM files, whose features are numbered from zero.

- `data_libsvm`: The examples' file, or a folder of them.
- `data_shape`: The number of features, as a shape of one axis.
- `label_libsvm`: A file or folder whose features are the labels. With NULL, the label is the first value on each example's line. Default: NULL.
- `label_shape`: The number of features in label_libsvm, as a shape of one axis. Default: [1].
- `num_parts`: The number of parts that the data is shared out in. Default: 1.
- `part_index`: Which of the parts to read. Default: 0.
- `batch_size`: The number of examples in a batch.
- `round_batch`: Whether the last batch is filled from the start of the data, so that the next epoch begins after those examples. Default: true.
- `prefetch_buffer`: How many batches are prepared ahead. Default: 4.
- `ctx`: With cpu, images are prepared on as many threads as operators use, instead of on preprocess_threads. One of "cpu", "gpu". Default: gpu.
- `dtype`: The data's dtype. None is float32. One of None, "bfloat16", "float16", "float32", "float64", "int32", "int64", "int8", "uint8". Default: None.
"""
@iterator LibSVMIter(; data_libsvm, data_shape, label_libsvm = omitted, label_shape = omitted, num_parts = omitted, part_index = omitted, batch_size, round_batch = omitted, prefetch_buffer = omitted, ctx = omitted, dtype = omitted) "LibSVMIter"

"""
    MNISTIter(; image, label, batch_size, shuffle, flat, seed, silent, num_parts, part_index, prefetch_buffer, ctx, dtype)

Whole batches from MNIST's files, with levels divided by 256.

- `image`: The images' file, unpacked. Default: ./train-images-idx3-ubyte.
- `label`: The labels' file, unpacked. Default: ./train-labels-idx1-ubyte.
- `batch_size`: The number of examples in a batch. Those that do not fill a last one are left out. Default: 128.
- `shuffle`: Whether the examples come in a random order, the same in every epoch. Default: true.
- `flat`: Whether each image is a vector. Default: false.
- `seed`: Decides the random order. Default: 0.
- `silent`: Has no effect, since nothing is logged. Default: false.
- `num_parts`: The number of parts that the data is shared out in. Default: 1.
- `part_index`: Which of the parts to read. Default: 0.
- `prefetch_buffer`: How many batches are prepared ahead. Default: 4.
- `ctx`: With cpu, images are prepared on as many threads as operators use, instead of on preprocess_threads. One of "cpu", "gpu". Default: gpu.
- `dtype`: The data's dtype. None is float32. One of None, "bfloat16", "float16", "float32", "float64", "int32", "int64", "int8", "uint8". Default: None.
"""
@iterator MNISTIter(; image = omitted, label = omitted, batch_size = omitted, shuffle = omitted, flat = omitted, seed = omitted, silent = omitted, num_parts = omitted, part_index = omitted, prefetch_buffer = omitted, ctx = omitted, dtype = omitted) "MNISTIter"
