package mxrs

import scala.language.implicitConversions

import com.sun.jna.Pointer

/** A parameter of an operator or a data iterator. Values convert to it by themselves: a number
  * stands for a sequence of one, a tuple or an array for a sequence, and `None` for Python's. */
final class Param[+T] private (private[mxrs] val value: Option[Any])

object Param {
  /** It was not given, and has the library's default. */
  val omitted: Param[Nothing] = new Param(None)

  private def of[T](value: Any): Param[T] = new Param(Some(value))

  implicit def fromInt(value: Int): Param[Long with Double with Seq[Long] with Seq[Double]] = of(value)
  implicit def fromLong(value: Long): Param[Long with Double with Seq[Long] with Seq[Double]] = of(value)
  implicit def fromFloat(value: Float): Param[Double with Seq[Double]] = of(value)
  implicit def fromDouble(value: Double): Param[Double with Seq[Double]] = of(value)
  implicit def fromBoolean(value: Boolean): Param[Boolean] = of(value)
  implicit def fromString(value: String): Param[String] = of(value)
  implicit def fromContext(value: Context): Param[Context] = of(value)
  implicit def fromOption(value: Option[Any]): Param[Nothing] = of(value)
  implicit def fromSeq(value: collection.Seq[Any]): Param[Seq[Nothing]] = of(value)
  implicit def fromArray(value: Array[_]): Param[Seq[Nothing]] = of(value)
  implicit def fromPair(value: (Any, Any)): Param[Seq[Nothing]] = of(value)
  implicit def fromTriple(value: (Any, Any, Any)): Param[Seq[Nothing]] = of(value)
  implicit def fromQuadruple(value: (Any, Any, Any, Any)): Param[Seq[Nothing]] = of(value)

  /** The names and the values, as C takes them. */
  private[mxrs] def lists(parameters: Seq[(String, Any)]): (Pointer, Pointer) =
    (Native.strings(parameters.map(_._1)), Native.strings(parameters.map(it => format(it._2))))

  /** As Python would print it. */
  private def format(value: Any): String = value match {
    case Context(kind, id)         => s"${if (kind == 2) "gpu" else "cpu"}($id)"
    case Some(present)             => format(present)
    case values: collection.Seq[_] => values.map(format).mkString("(", ",", ")")
    case values: Array[_]          => format(values.toSeq)
    case other                     => other.toString
  }
}

/** What the generated methods call. */
abstract class Calls[R] {
  protected def run(name: String, inputs: Seq[NDArray], parameters: Seq[(String, Any)]): R

  protected final def call(name: String, inputs: Seq[NDArray], parameters: (String, Param[Any])*): R =
    run(name, inputs.filter(_ != null), parameters.flatMap { case (key, it) => it.value.map((key, _)) })
}
