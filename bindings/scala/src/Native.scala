package mxrs

import java.lang.ref.{Cleaner, Reference}
import java.util.Collections.singletonMap

import com.sun.jna
import com.sun.jna.{Memory, Pointer, StringArray}

/** A failure in the library, with its message. */
final class MXNetError(message: String) extends RuntimeException(message)

/** The C functions, and what calling them takes. */
object Native {
  private val Encoding = "UTF-8"

  /** The library that MXNET_LIBRARY_PATH names, or else the one that JNA finds. */
  val lib: LibMxnet = jna.Native.load(
    sys.env.getOrElse("MXNET_LIBRARY_PATH", "mxnet"),
    classOf[LibMxnet],
    singletonMap(jna.Library.OPTION_STRING_ENCODING, Encoding)
  )

  def check(status: Int): Unit = if (status != 0) throw new MXNetError(lib.MXGetLastError())

  /** Zeroed room for one out-parameter. */
  private[mxrs] def slot(): Pointer = longs(Seq(0L))

  /** What a function with one out-parameter leaves there. */
  private[mxrs] def result(call: Pointer => Int): Pointer = {
    val out = slot()
    check(call(out))
    out
  }

  /** The pointers that a function gives as a count and an array. */
  private[mxrs] def listed(call: (Pointer, Pointer) => Int): Vector[Pointer] = {
    val count = slot()
    elements(count, result(call(count, _)))
  }

  private[mxrs] def elements(count: Pointer, array: Pointer): Vector[Pointer] =
    Vector.tabulate(count.getInt(0))(at => array.getPointer(0).getPointer(8L * at))

  private[mxrs] def longs(values: Seq[Long]): Pointer = {
    val memory = new Memory(8L * math.max(values.size, 1))
    memory.write(0, values.toArray, 0, values.size)
    memory
  }

  /** Memory that is freed as soon as `body` ends. */
  private[mxrs] def buffer[R](bytes: Long)(body: Pointer => R): R = {
    val address = jna.Native.malloc(math.max(bytes, 1L))
    if (address == 0) throw new OutOfMemoryError(s"cannot allocate $bytes bytes")
    try body(new Pointer(address)) finally jna.Native.free(address)
  }

  private[mxrs] def strings(values: Seq[String]): Pointer = new StringArray(values.toArray, Encoding)

  private[mxrs] def text(pointer: Pointer): String = pointer.getString(0, Encoding)
}

/** One of the library's objects. It is freed when it is closed, or else when it is collected. */
abstract class Handle private[mxrs] (address: Pointer, free: Pointer => Int) extends AutoCloseable {
  private val cleanable = Handle.cleaner.register(this, new Handle.Free(address, free))
  @volatile private var isOpen = true

  /** No other thread may be using it. */
  override def close(): Unit = {
    isOpen = false
    cleanable.clean()
  }

  /** The pointer is valid during `body`. */
  def use[R](body: Pointer => R): R = try body(pointer) finally Reference.reachabilityFence(this)

  private def pointer: Pointer =
    if (isOpen) address else throw new IllegalStateException("it has been closed")
}

private[mxrs] object Handle {
  private val cleaner = Cleaner.create()

  private final class Free(address: Pointer, free: Pointer => Int) extends Runnable {
    def run(): Unit = free(address)
  }

  /** Like `use`, with a C array of the pointers. */
  def useAll[R](handles: Seq[Handle])(body: Pointer => R): R =
    try body(Native.longs(handles.map(handle => Pointer.nativeValue(handle.pointer))))
    finally Reference.reachabilityFence(handles)
}
