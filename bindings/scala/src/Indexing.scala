package mxrs

import scala.language.implicitConversions
import scala.reflect.ClassTag

/** Positions along one axis, counted from 0: a number, a range, `::` for all, or a sequence. */
sealed trait Index

object Index {
  private[mxrs] case object Whole extends Index
  private[mxrs] final case class At(position: Long) extends Index
  private[mxrs] final case class Span(positions: Range) extends Index
  private[mxrs] final case class Listed(positions: Array[Long]) extends Index

  implicit def fromInt(position: Int): Index = At(position.toLong)
  implicit def fromLong(position: Long): Index = At(position)
  implicit def fromColons(all: ::.type): Index = Whole
  implicit def fromArray(positions: Array[Int]): Index = Listed(positions.map(_.toLong))
  implicit def fromSeq(positions: collection.Seq[Int]): Index = positions match {
    case range: Range => Span(range)
    case _            => fromArray(positions.toArray)
  }
}

/** What is assigned to a part of an array: another array, or a number. */
final class Values private (private[mxrs] val array: NDArray)

object Values {
  implicit def fromArray(array: NDArray): Values = new Values(array)
  implicit def fromElement[T: Element: ClassTag](value: T): Values = new Values(NDArray.of(Array(value)))
}

/** The part of an array that indices select. Each applies to its own axis, whatever the others are. */
private[mxrs] final class Part(array: NDArray, selection: Seq[Index]) {
  import Index._

  private val sizes = array.shape
  require(selection.size <= sizes.size, s"$array takes at most ${sizes.size} indices")
  private val indices = selection.toVector.padTo(sizes.size, Whole)

  /** How many positions each index selects. */
  private val counts = indices.zip(sizes).zipWithIndex.map { case ((index, size), axis) =>
    def within(count: Int, positions: => Seq[Long]): Long = {
      require(count > 0, "an NDArray cannot be empty")
      for (at <- positions.find(at => at < 0 || at >= size))
        throw new IndexOutOfBoundsException(s"$at is outside axis $axis of $array")
      count.toLong
    }
    index match {
      case Whole        => size
      case At(position) => within(1, Seq(position))
      case Span(range)  => within(range.size, Seq(range.head.toLong, range.last.toLong))
      case Listed(all)  => within(all.length, all.toSeq)
    }
  }

  /** A number drops its axis, but one element is a vector of one. */
  private val shape = indices.zip(counts).filterNot(_._1.isInstanceOf[At]).map(_._2).padTo(1, 1L)

  /** The parameters of `slice`, which takes whole those axes that a sequence indexes. */
  private val bounds = {
    val (begin, end, step) = indices.map {
      case At(position) => (Option(position), Option(position + 1), 1)
      case Span(range) =>
        (Option(range.head.toLong), Option(range.last.toLong + Integer.signum(range.step)), range.step)
      case _ => (Option.empty[Long], Option.empty[Long], 1)
    }.unzip3
    Seq("begin" -> begin, "end" -> end.map(_.filter(_ >= 0)), "step" -> step)
  }

  private val listed = indices.zipWithIndex.collect { case (Listed(positions), axis) => (positions, axis) }

  def read: NDArray = {
    val takeIsEnough = listed.nonEmpty && listed.size + indices.count(_ == Whole) == indices.size
    val whole = array.dense
    val sliced = if (takeIsEnough) whole else Operators.invoke("slice", Seq(whole), bounds: _*).head
    val taken = listed.foldLeft(sliced) { case (part, (positions, axis)) =>
      ops.take(part, NDArray.of(positions).on(array.context), axis)
    }
    if (shape == counts) taken else taken.reshape(shape: _*)
  }

  def write(values: NDArray): Unit = {
    require(listed.isEmpty, "assignment takes no sequence as an index")
    val converted = values.on(array.context).astype(array.dtype)
    val padded = converted.reshape(converted.shape.reverse.padTo(shape.size, 1L).reverse: _*)
    val source = ops.broadcast_to(padded, shape).reshape(counts: _*)
    Operators.invokeInto(Seq(array), "_slice_assign", Seq(array, source), bounds: _*)
  }
}
