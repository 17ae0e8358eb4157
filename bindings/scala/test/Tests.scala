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
    models(arguments(0))
    errors()
    arraysFreeThemselves()
  }
}
