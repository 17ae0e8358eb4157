package mxrs

import java.util.concurrent.atomic.AtomicLong

import com.sun.jna.Pointer

import Native._

final case class Context(deviceType: Int, deviceId: Int)

object Context {
  val cpu: Context = Context(1, 0)
  def gpu(id: Int = 0): Context = Context(2, id)
  def gpuCount: Int = result(lib.MXGetGPUCount).getInt(0)

  /** Seeds the random generators of all devices. */
  def seed(seed: Int): Unit = check(lib.MXRandomSeed(seed))
}

/** An array on a device, in row-major order. */
final class NDArray private (address: Pointer) extends Handle(address, NDArray.free) {
  def shape: Vector[Long] = use { handle =>
    val rank = slot()
    val sizes = result(lib.MXNDArrayGetShapeEx64(handle, rank, _))
    Vector.tabulate(rank.getInt(0))(axis => sizes.getPointer(0).getLong(8L * axis))
  }

  def size: Long = shape.product

  /** Its name in NumPy, such as "float32". */
  def dtype: String = NDArray.DTypes(use(it => result(lib.MXNDArrayGetDType(it, _))).getInt(0))

  def context: Context = use { handle =>
    val id = slot()
    Context(result(lib.MXNDArrayGetContext(handle, _, id)).getInt(0), id.getInt(0))
  }

  /** Itself if it is there already, and otherwise a copy. */
  def on(target: Context): NDArray = if (target == context) this else {
    val copy = NDArray.empty(shape, dtype, target)
    Operators.invokeInto(Seq(copy), "_copyto", Seq(this))
    copy
  }

  def astype(target: String): NDArray = if (target == dtype) this else ops.cast(this, target)

  /** One size may be -1, and is then inferred. */
  def reshape(shape: Long*): NDArray = ops.reshape(this, shape)

  /** The elements as floats. It waits for them, and throws any error on the way to them. */
  def toArray: Array[Float] = toArrayOf[Float]

  /** The elements, converted as by `astype`. */
  def toArrayOf[T](implicit element: Element[T]): Array[T] = {
    val count = Math.toIntExact(size)
    buffer(element.bytes * count) { memory =>
      dense.astype(element.dtype).use(it => check(lib.MXNDArraySyncCopyToCPU(it, memory, count.toLong)))
      element.read(memory, count)
    }
  }

  private[mxrs] def dense: NDArray =
    if (use(it => result(lib.MXNDArrayGetStorageType(it, _))).getInt(0) == 0) this
    else ops.cast_storage(this, "default")

  /** A copy of a part: `x(0, ::, 1 to 3)`. Axes that have no index are taken whole. */
  def apply(indices: Index*): NDArray = new Part(this, indices).read

  /** Overwrites a part with a number, or with an array that broadcasts to it. */
  def set(indices: Index*)(values: Values): Unit = new Part(this, indices).write(values.array)

  def update(a: Index, values: Values): Unit = set(a)(values)
  def update(a: Index, b: Index, values: Values): Unit = set(a, b)(values)
  def update(a: Index, b: Index, c: Index, values: Values): Unit = set(a, b, c)(values)
  def update(a: Index, b: Index, c: Index, d: Index, values: Values): Unit = set(a, b, c, d)(values)

  /** Gives it a gradient, which `backward` overwrites, or with `add` adds to. */
  def attachGrad(add: Boolean = false): this.type = {
    Autograd.mark(this, add)
    this
  }

  /** The gradient that `backward` stored. */
  def grad: NDArray = {
    val address = use(it => result(lib.MXNDArrayGetGrad(it, _))).getPointer(0)
    require(address != null, s"$this has no gradient: call attachGrad first")
    new NDArray(address)
  }

  /** Differentiates the sum of its elements, and stores the gradients. */
  def backward(retainGraph: Boolean = false): Unit = Autograd.backward(Seq(this), retainGraph)

  /** The same elements, through which no gradient flows. */
  def detach: NDArray = new NDArray(use(it => result(lib.MXNDArrayDetach(it, _))).getPointer(0))

  def +(other: NDArray): NDArray = ops.broadcast_add(this, other)
  def -(other: NDArray): NDArray = ops.broadcast_sub(this, other)
  def *(other: NDArray): NDArray = ops.broadcast_mul(this, other)
  def /(other: NDArray): NDArray = ops.broadcast_div(this, other)
  def unary_- : NDArray = ops.negative(this)
  def +(number: Double): NDArray = nd._plus_scalar(this, scalar = number)
  def -(number: Double): NDArray = nd._minus_scalar(this, scalar = number)
  def *(number: Double): NDArray = nd._mul_scalar(this, scalar = number)
  def /(number: Double): NDArray = nd._div_scalar(this, scalar = number)

  override def toString: String = s"NDArray($dtype, ${shape.mkString("x")}, $context)"
}

object NDArray {
  private val DTypes = Vector("float32", "float64", "float16", "uint8", "int32", "int8", "int64", "bool")
    .zipWithIndex.map(_.swap).toMap + (12 -> "bfloat16")
  private val free = (handle: Pointer) => lib.MXNDArrayFree(handle)

  /** The collector cannot see arrays' memory, so it is run after this many new elements. */
  private val ElementsPerCollection = 1L << 28
  private val elementsMade = new AtomicLong

  /** A vector, unless a shape is given. */
  def apply(values: Array[Float], shape: Long*): NDArray = of(values, shape: _*)

  /** Like `apply`, with the dtype of the values. */
  def of[T](values: Array[T], shape: Long*)(implicit element: Element[T]): NDArray = {
    val count = values.length.toLong
    val array = empty(if (shape.isEmpty) Seq(count) else shape, element.dtype, Context.cpu)
    buffer(element.bytes * count) { memory =>
      element.write(memory, values)
      array.use(handle => check(lib.MXNDArraySyncCopyFromCPU(handle, memory, count)))
    }
    array
  }

  /** Arithmetic with a number on the left. */
  implicit final class LeftOperand[T](value: T)(implicit numeric: Numeric[T]) {
    def +(array: NDArray): NDArray = array + numeric.toDouble(value)
    def -(array: NDArray): NDArray = nd._rminus_scalar(array, scalar = value)
    def *(array: NDArray): NDArray = array * numeric.toDouble(value)
    def /(array: NDArray): NDArray = nd._rdiv_scalar(array, scalar = value)
  }

  /** The arrays of a .params file. Those without names are under "0", "1" and so on. */
  def load(path: String): Map[String, NDArray] = {
    val (count, names) = (slot(), slot())
    val arrays = listed(lib.MXNDArrayLoad(path, _, _, count, names)).map(adopt)
    (elements(count, names).map(text) ++ arrays.indices.map(_.toString)).zip(arrays).toMap
  }

  def save(path: String, arrays: Map[String, NDArray]): Unit = {
    val (names, values) = arrays.toVector.unzip
    Handle.useAll(values)(all => check(lib.MXNDArraySave(path, names.size, all, strings(names))))
  }

  private[mxrs] def empty(shape: Seq[Long], dtype: String, context: Context): NDArray = {
    val (Context(kind, id), code) = (context, DTypes.map(_.swap).apply(dtype))
    adopt(result(lib.MXNDArrayCreateEx64(longs(shape), shape.size, kind, id, 0, code, _)).getPointer(0))
  }

  /** Takes over a handle. */
  private[mxrs] def adopt(address: Pointer): NDArray = {
    val array = new NDArray(address)
    if (elementsMade.addAndGet(array.size) > ElementsPerCollection) {
      elementsMade.set(0)
      System.gc()
    }
    array
  }
}
