package mxrs

import scala.language.dynamics

import Native._

object Operators {
  def names: Vector[String] = listed(lib.MXListAllOpNames).map(text)

  /** Gives all of an operator's outputs. Sequences and tuples stand for shapes. */
  def invoke(name: String, inputs: Seq[NDArray], parameters: (String, Any)*): Vector[NDArray] = {
    val operator = result(lib.NNGetOpHandle(name, _)).getPointer(0)
    val (keys, values) = (strings(parameters.map(_._1)), strings(parameters.map(it => format(it._2))))
    Handle.useAll(inputs) { all =>
      listed(lib.MXImperativeInvoke(operator, inputs.size, all, _, _, parameters.size, keys, values))
    }.map(NDArray.adopt)
  }

  private def format(value: Any): String = value match {
    case Context(kind, id) => s"${if (kind == 2) "gpu" else "cpu"}($id)"
    case Some(present)     => format(present)
    case values: Seq[_]    => values.map(format).mkString("(", ",", ")")
    case values: Array[_]  => format(values.toSeq)
    case other             => other.toString
  }
}

/** Each operator as a method that gives its first output: `nd.sum(x, axis = 1)`. */
object nd extends Dynamic {
  def applyDynamic(name: String)(inputs: NDArray*): NDArray = Operators.invoke(name, inputs).head

  /** Inputs go by position, and parameters by name. */
  def applyDynamicNamed(name: String)(arguments: (String, Any)*): NDArray = {
    val (positional, parameters) = arguments.partition(_._1.isEmpty)
    val inputs = positional.map {
      case (_, array: NDArray) => array
      case (_, other) => throw new IllegalArgumentException(s"$name: the parameter $other needs a name")
    }
    Operators.invoke(name, inputs, parameters: _*).head
  }
}
