package mxrs

import com.sun.jna.Pointer

import Native._

/** The last `pad` examples only fill the batch up. */
final case class Batch(data: NDArray, label: NDArray, pad: Int)

/** One of the library's data iterators. Each loop over it is one epoch. */
final class DataIter private (address: Pointer) extends Handle(address, DataIter.free) {
  private var hasStarted = false

  /** Starts the next epoch, which ends the one before. */
  def iterator: Iterator[Batch] = {
    if (hasStarted) use(it => check(lib.MXDataIterBeforeFirst(it)))
    hasStarted = true
    Iterator.continually(ask(lib.MXDataIterNext).getInt(0)).takeWhile(_ != 0).map { _ =>
      def array(getter: (Pointer, Pointer) => Int) = NDArray.adopt(ask(getter).getPointer(0))
      val pad = ask(lib.MXDataIterGetPadNum).getInt(0)
      Batch(array(lib.MXDataIterGetData), array(lib.MXDataIterGetLabel), pad)
    }
  }

  def foreach[U](work: Batch => U): Unit = iterator.foreach(work)

  private def ask(getter: (Pointer, Pointer) => Int): Pointer = use(it => result(getter(it, _)))
}

/** Each kind of iterator as a method: `DataIter.CSVIter(data_csv = path, …)`. */
object DataIter extends IteratorMethods[DataIter] {
  private val free = (handle: Pointer) => lib.MXDataIterFree(handle)

  protected def run(name: String, inputs: Seq[NDArray], parameters: Seq[(String, Any)]): DataIter = {
    val kind = listed(lib.MXListDataIters).filter(nameOf(_) == name).head
    val (keys, values) = Param.lists(parameters)
    new DataIter(result(lib.MXDataIterCreateIter(kind, parameters.size, keys, values, _)).getPointer(0))
  }

  private def nameOf(kind: Pointer): String =
    text(result(lib.MXDataIterGetIterInfo(kind, _, slot(), slot(), slot(), slot(), slot())).getPointer(0))
}
