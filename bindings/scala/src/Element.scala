package mxrs

import com.sun.jna.Pointer

/** A type of the JVM's that holds a dtype's elements. */
final class Element[T] private (
    val dtype: String,
    private[mxrs] val bytes: Long,
    private[mxrs] val write: (Pointer, Array[T]) => Unit,
    private[mxrs] val read: (Pointer, Int) => Array[T]
)

object Element {
  implicit val float: Element[Float] =
    new Element[Float]("float32", 4, (to, it) => to.write(0, it, 0, it.length), _.getFloatArray(0, _))
  implicit val double: Element[Double] =
    new Element[Double]("float64", 8, (to, it) => to.write(0, it, 0, it.length), _.getDoubleArray(0, _))
  implicit val byte: Element[Byte] =
    new Element[Byte]("int8", 1, (to, it) => to.write(0, it, 0, it.length), _.getByteArray(0, _))
  implicit val int: Element[Int] =
    new Element[Int]("int32", 4, (to, it) => to.write(0, it, 0, it.length), _.getIntArray(0, _))
  implicit val long: Element[Long] =
    new Element[Long]("int64", 8, (to, it) => to.write(0, it, 0, it.length), _.getLongArray(0, _))
  implicit val boolean: Element[Boolean] = new Element[Boolean](
    "bool", 1,
    (to, it) => byte.write(to, it.map(is => (if (is) 1 else 0).toByte)),
    byte.read(_, _).map(_ != 0)
  )
}
