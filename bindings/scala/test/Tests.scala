// Takes the folder that tests/test_bindings.py fills from Python.

import scala.util.{Failure, Try}

import mxrs._

object Tests {
  def assertClose(got: NDArray, want: NDArray): Unit = {
    assert(got.shape == want.shape, s"$got is not $want")
    assert(got.toArray.zip(want.toArray).forall { case (a, b) => math.abs(a - b) < 1e-5 })
  }

  def assertFails[E](kind: Class[E], cause: String)(work: => Any): Unit = Try(work) match {
    case Failure(error) if kind.isInstance(error) => assert(error.getMessage.contains(cause), error)
    case other                                    => sys.error(s"$other is not about $cause")
  }

  def arrays(folder: String): Unit = {
    val x = NDArray(Array(1f, 2, 3, 4, 5, 6), 2, 3)
    assert((x.shape, x.dtype, x.context) == ((Vector(2L, 3L), "float32", Context.cpu)))
    assertClose((x + x * 2 - 1) / NDArray(Array(1f, 1, 2)), NDArray(Array(2f, 5, 4, 11, 14, 8.5f), 2, 3))
    assertClose(nd.dot(x, x, transpose_b = true), NDArray(Array(14f, 32, 32, 77), 2, 2))
    assertClose(nd.sum(x.astype("int64"), axis = Seq(0, 1)), NDArray(Array(21f)))
    assertClose(Operators.invoke("split", Seq(x), "num_outputs" -> 3).last, NDArray(Array(3f, 6), 2, 1))
    assert(x.on(Context(1, 1)).context == Context(1, 1) && Operators.names.contains("Convolution"))
    NDArray.save(s"$folder/\u6a21.params", Map("\u578b" -> x))
    assertClose(NDArray.load(s"$folder/\u6a21.params")("\u578b"), x)
  }

  def vector(values: Float*): NDArray = NDArray(values.toArray)

  def dtypes(): Unit = {
    def roundTrip[T: Element](dtype: String, values: Array[T]): Unit = {
      val x = NDArray.of(values)
      assert(x.dtype == dtype && x.toArrayOf[T].toSeq == values.toSeq, dtype)
    }
    roundTrip("float64", Array(0.1, 1e300))
    roundTrip("int8", Array[Byte](-128, 127))
    roundTrip("int32", Array(Int.MinValue, Int.MaxValue))
    roundTrip("int64", Array(Long.MaxValue - 1))
    roundTrip("bool", Array(true, false))
    assertClose(NDArray.of(Array[Byte](-1, 1)).astype("uint8"), vector(255, 1))
    for (dtype <- "float16 bfloat16 float32 float64 uint8 int8 int32 int64 bool".split(" ")) {
      val x = vector(0, 1, 0).astype(dtype)
      x(0) = 1
      assert(x(Seq(2, 0)).dtype == dtype && x(Seq(2, 0)).toArrayOf[Int].toSeq == Seq(0, 1), dtype)
    }
    val large = NDArray.of(Array(0L, 0L))
    large(1) = Long.MaxValue - 1
    assert(large(1).toArrayOf[Long].head == Long.MaxValue - 1)
  }

  def operators(): Unit = {
    val x = NDArray(Array(1f, 2, 3, 4, 5, 6), 2, 3)
    assertClose(ops.FullyConnected(x, x, num_hidden = x.shape(0), no_bias = true), ops.dot(x, x, transpose_b = true))
    assertClose(ops.slice(x, begin = (1, None), end = Seq(2, 2)), NDArray(Array(4f, 5), 1, 2))
    assertClose(ops.concat(Seq(x, x), dim = 0), nd.concat(x, x, dim = 0))
    assertClose(ops.topk(x, axis = None, ret_typ = "value"), vector(6))
    assertClose(ops.all.moments(x, axes = 1).head, vector(2, 5))
    assertFails(classOf[IllegalArgumentException], "ops.all")(ops.moments(x))
    ops.into(x).clip(x, 2, 4.5)
    assertClose(1 + 2 * -x, NDArray(Array(-3f, -3, -5, -7, -8, -8), 2, 3))
    assertClose(1 - 0.5 / vector(1, 2), vector(0.5f, 0.75f))
    def draw() = { Context.seed(7); ops.uniform(shape = 4).toArray.toSeq }
    assert(draw() == draw() && draw() != ops.uniform(shape = 4).toArray.toSeq)
  }

  def indexing(): Unit = {
    val x = ops.arange(0, 24).reshape(2, 3, -1)
    assertClose(x(1, 2), vector(20, 21, 22, 23))
    assertClose(x(1, 2, 3), vector(23))
    assertClose(x(::, 1 to 1, 0 until 4 by 3), NDArray(Array(4f, 7, 16, 19), 2, 1, 2))
    assertClose(x(0, 2 to 0 by -1, 1), vector(9, 5, 1))
    assertClose(x(Seq(1, 1, 0), 0, Array(3, 0)), NDArray(Array(15f, 12, 15, 12, 3, 0), 3, 2))
    val y = ops.zeros((2, 3))
    y(::, 2 to 1 by -1) = vector(1, 2)
    y(1, 0) = 0.5
    y(0)(0) = 9
    assertClose(y, NDArray(Array(0f, 2, 1, 0.5f, 2, 1), 2, 3))
    assertFails(classOf[IndexOutOfBoundsException], "3 is outside axis 1")(x(0, Seq(0, 3)))
    assertFails(classOf[IndexOutOfBoundsException], "-1 is outside axis 0")(x(-1 to 0))
    assertFails(classOf[IllegalArgumentException], "at most 3")(x(0, 0, 0, 0))
    assertFails(classOf[IllegalArgumentException], "empty")(x(1 until 1))
    assertFails(classOf[IllegalArgumentException], "sequence")(y(Seq(0)) = 1)
    assertFails(classOf[MXNetError], "broadcast_to")(y(0) = vector(1, 2))
  }

  def gradients(): Unit = {
    val x = vector(1, 2, 3).attachGrad()
    Autograd.record(ops.square(x.on(Context(1, 1))(Seq(2, 2, 0)))).backward()
    assertClose(x.grad, vector(2, 0, 12))
    Autograd.backward(Autograd.record(Seq(x * x.detach, Autograd.pause(x * 5)(0) * x(1))))
    assertClose(x.grad, vector(1, 7, 3))
    Autograd.record(Autograd.grad(x * x * x, Seq(x), createGraph = true).head).backward()
    assertClose(x.grad, vector(6, 12, 18))

    val total = vector(1, 2, 3).attachGrad(add = true)
    val y = Autograd.record(total * 2)
    y.backward(retainGraph = true)
    y.backward()
    assertClose(total.grad, vector(4, 4, 4))

    def drops = ops.Dropout(ops.ones(100)).toArray.contains(0f)
    assert(Autograd.record(drops) && !Autograd.record(drops, train = false))
    assertFails(classOf[RuntimeException], "left early")(Autograd.record(sys.error("left early")))
    assert(!drops && !Autograd.isRecording)
    assertFails(classOf[IllegalArgumentException], "attachGrad")(y.grad)

    new SGD(lr = 0.5).update(Seq(x, x))
    assertFails(classOf[IllegalArgumentException], "has not reached")(new SGD().update(Seq(total, x)))
    assertClose(ops.concat(Seq(x, total), dim = 0), vector(-2, -4, -6, 1, 2, 3))
  }

  def adamInHalfPrecision(): Unit = {
    val (weight, adam) = (vector(0).astype("float16").attachGrad(), new Adam)
    for (slope <- Seq(1e-3, 0.0)) {
      Autograd.record(weight * slope).backward()
      adam.update(Seq(weight))
    }
    assertClose(weight, vector(-0.00167f))
  }

  def trainingSavedModels(folder: String): Unit = {
    val images = NDArray.load(s"$folder/gluon.params")("input")
    val optimizers = Seq(
      "sgd" -> new SGD(lr = 0.01, wd = 0.1),
      "sgd-momentum" -> new SGD(lr = 0.01, momentum = 0.9, wd = 0.1),
      "adam" -> new Adam(lr = 0.01, beta1 = 0.8, beta2 = 0.9, epsilon = 1e-3, wd = 0.1))
    for ((name, optimizer) <- optimizers) {
      val model = Model.load(s"$folder/gluon")
      model.weights.values.foreach(_.attachGrad())
      for (_ <- 1 to 3) {
        Autograd.record(ops.mean(ops.square(model(images)))).backward()
        optimizer.update(model.weights.values)
      }
      model.save(s"$folder/$name", epoch = 3)
    }

    val withLoss = Model.load(s"$folder/module")
    val bias = withLoss.weights("dense_bias").attachGrad()
    assertFails(classOf[IllegalArgumentException], "softmax_label")(Autograd.record(withLoss(images)))
    val chances = Autograd.record(withLoss(images, vector(2, 2, 2, 1, 1)))
    chances.backward()
    assertClose(bias.grad, ops.sum(chances, axis = 0) - vector(0, 2, 3))
  }

  def iterators(folder: String): Unit = {
    val batches = DataIter.CSVIter(
      s"$folder/rows.csv", data_shape = 2, label_csv = s"$folder/labels.csv", batch_size = 2, round_batch = false)
    assertClose(batches.iterator.next().data, NDArray(Array(0f, 0, 1, -1), 2, 2))
    assert(batches.iterator.map(it => (it.label.toArray.head, it.pad)).toList == List((0f, 0), (20f, 0), (40f, 1)))
    for (batch <- DataIter.LibSVMIter(s"$folder/rows.libsvm", data_shape = 3, batch_size = 2))
      assertClose(batch.data, NDArray(Array(2f, 0, 0, 0, 0, 3), 2, 3))
    assertFails(classOf[MXNetError], "absent")(DataIter.CSVIter("absent", data_shape = 1, batch_size = 1))
  }

  def models(folder: String): Unit = for (name <- Seq("gluon", "module")) {
    val (model, saved) = (Model.load(s"$folder/$name"), NDArray.load(s"$folder/$name.params"))
    assert(model.inputs == Seq("data"))
    assertClose(model(saved("input")), saved("output"))
    val first = (array: NDArray) => nd.slice_axis(array, axis = 0, begin = 0, end = 1)
    assertClose(model(first(saved("input"))), first(saved("output")))
    assertFails(classOf[MXNetError], "Convolution")(model(NDArray(Array(1f))))
    model.close()
  }

  def errors(): Unit = {
    val x = NDArray(Array(1f, 2))
    assertFails(classOf[MXNetError], "unheard_of")(nd.unheard_of(x))
    assertFails(classOf[MXNetError], "act_type")(nd.Activation(x, act_type = "wrong"))
    assertFails(classOf[MXNetError], "absent-symbol.json")(Model.load("absent"))
    assertFails(classOf[MXNetError], "out of bounds")(nd.take(x, x, mode = "raise").toArray)
    x.close()
    x.close()
    assertFails(classOf[IllegalStateException], "closed")(x.shape)
  }

  def arraysFreeThemselves(): Unit = {
    for (_ <- 1 to 200) nd._ones(shape = 1 << 23)
    val status = scala.io.Source.fromFile("/proc/self/status").mkString
    val peakKilobytes = "VmHWM:\\s*(\\d+)".r.findFirstMatchIn(status).get.group(1).toLong
    assert(peakKilobytes < 3000000, s"$peakKilobytes kB were held of 6,700,000")
  }

  def main(arguments: Array[String]): Unit = {
    arrays(arguments(0))
    dtypes()
    operators()
    indexing()
    gradients()
    adamInHalfPrecision()
    trainingSavedModels(arguments(0))
    iterators(arguments(0))
    models(arguments(0))
    errors()
    arraysFreeThemselves()
  }
}
