package mxrs

import java.lang.ref.Reference

import scala.language.dynamics

import com.sun.jna.Pointer

import Native._

object Operators {
  def names: Vector[String] = listed(lib.MXListAllOpNames).map(text)

  /** Gives all of an operator's outputs. Sequences and tuples stand for shapes. */
  def invoke(name: String, inputs: Seq[NDArray], parameters: (String, Any)*): Vector[NDArray] =
    listed(caller(name, inputs, parameters)).map(NDArray.adopt)

  /** Writes an operator's outputs into arrays, which may be among its inputs. */
  def invokeInto(out: Seq[NDArray], name: String, inputs: Seq[NDArray], parameters: (String, Any)*): Unit =
    Handle.useAll(out) { all =>
      val (count, list) = (longs(Seq(out.size.toLong)), longs(Seq(Pointer.nativeValue(all))))
      try check(caller(name, inputs, parameters)(count, list)) finally Reference.reachabilityFence(all)
    }

  /** The function that it gives takes the count and the list of outputs. */
  private def caller(name: String, inputs: Seq[NDArray], parameters: Seq[(String, Any)]) = {
    val operator = result(lib.NNGetOpHandle(name, _)).getPointer(0)
    val (keys, values) = Param.lists(parameters)
    (count: Pointer, list: Pointer) => Handle.useAll(inputs) { all =>
      lib.MXImperativeInvoke(operator, inputs.size, all, count, list, parameters.size, keys, values)
    }
  }
}

/** Each public operator as a method with typed parameters: `ops.sum(x, axis = 1)`. */
object ops extends OperatorMethods[NDArray] {
  /** The same methods, for operators that have several outputs. */
  val all: OperatorMethods[Vector[NDArray]] = new OperatorMethods[Vector[NDArray]] {
    protected def run(name: String, inputs: Seq[NDArray], parameters: Seq[(String, Any)]) =
      Operators.invoke(name, inputs, parameters: _*)
  }

  /** The same methods, which write into arrays: `ops.into(w).sgd_update(w, w.grad, lr = 0.1)`. */
  def into(outputs: NDArray*): OperatorMethods[Unit] = new OperatorMethods[Unit] {
    protected def run(name: String, inputs: Seq[NDArray], parameters: Seq[(String, Any)]) =
      Operators.invokeInto(outputs, name, inputs, parameters: _*)
  }

  protected def run(name: String, inputs: Seq[NDArray], parameters: Seq[(String, Any)]): NDArray = {
    val outputs = Operators.invoke(name, inputs, parameters: _*)
    require(outputs.size == 1, s"$name has ${outputs.size} outputs: call it through ops.all")
    outputs.head
  }
}

/** Any operator by its name, checked when it runs. It gives the first output: `nd.sum(x, axis = 1)`. */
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
