package mxrs

import java.util.concurrent.atomic.AtomicLong

import com.sun.jna.{Memory, Pointer}

import Native._

final case class Context(deviceType: Int, deviceId: Int)

object Context {
  val cpu: Context = Context(1, 0)
  def gpu(id: Int = 0): Context = Context(2, id)
  def gpuCount: Int = result(lib.MXGetGPUCount).getInt(0)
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
    use(from => copy.use(to => check(lib.MXNDArraySyncCopyFromNDArray(to, from, -1))))
    copy
  }

  def astype(target: String): NDArray = if (target == dtype) this else nd.cast(this, dtype = target)

  /** The elements as floats. It waits for them, and throws any error on the way to them. */
  def toArray: Array[Float] = {
    val count = Math.toIntExact(size)
    val memory = new Memory(4L * math.max(count, 1))
    astype("float32").use(handle => check(lib.MXNDArraySyncCopyToCPU(handle, memory, count)))
    memory.getFloatArray(0, count)
  }

  def +(other: NDArray): NDArray = nd.broadcast_add(this, other)
  def -(other: NDArray): NDArray = nd.broadcast_sub(this, other)
  def *(other: NDArray): NDArray = nd.broadcast_mul(this, other)
  def /(other: NDArray): NDArray = nd.broadcast_div(this, other)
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
  def apply(values: Array[Float], shape: Long*): NDArray = {
    val array = empty(if (shape.isEmpty) Seq(values.length.toLong) else shape, "float32", Context.cpu)
    val memory = new Memory(4L * math.max(values.length, 1))
    memory.write(0, values, 0, values.length)
    array.use(handle => check(lib.MXNDArraySyncCopyFromCPU(handle, memory, values.length)))
    array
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
