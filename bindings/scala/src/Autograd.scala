package mxrs

import com.sun.jna.Pointer

import Native._

/** Recording operators, and their gradients. Each thread records on its own. */
object Autograd {
  /** Records the operators in `work`. With `train`, Dropout and BatchNorm behave as in training. */
  def record[R](work: => R, train: Boolean = true): R = inMode(recording = true, train)(work)

  /** Runs `work` without recording, even inside `record`. */
  def pause[R](work: => R, train: Boolean = false): R = inMode(recording = false, train)(work)

  def isRecording: Boolean = result(lib.MXAutogradIsRecording).getByte(0) != 0

  /** Differentiates the sum of the recorded arrays, and stores the gradients. Without
    * `retainGraph`, what was recorded is freed. */
  def backward(heads: Seq[NDArray], retainGraph: Boolean = false): Unit = {
    val _ = differentiate(heads, Nil, retainGraph, create = false)
  }

  /** Returns the gradients instead of storing them. With `createGraph` they can be differentiated
    * in turn, and what was recorded is retained. */
  def grad(
      head: NDArray,
      variables: Seq[NDArray],
      createGraph: Boolean = false,
      retainGraph: Boolean = false
  ): Vector[NDArray] =
    if (variables.isEmpty) Vector()
    else differentiate(Seq(head), variables, retainGraph || createGraph, createGraph)

  private[mxrs] def mark(variable: NDArray, add: Boolean): Unit = {
    val (request, gradient) = (longs(Seq(if (add) 3L else 1L)), pause(ops.zeros_like(variable)))
    Handle.useAll(Seq(variable)) { xs =>
      check(Handle.useAll(Seq(gradient))(lib.MXAutogradMarkVariables(1, xs, request, _)))
    }
  }

  private def differentiate(heads: Seq[NDArray], variables: Seq[NDArray], retain: Boolean, create: Boolean) =
    Handle.useAll(heads) { ys =>
      Handle.useAll(variables) { xs =>
        val gradients = result(lib.MXAutogradBackwardEx(
          heads.size, ys, null, variables.size, xs, flag(retain), flag(create), 1, _, slot()))
        elements(longs(Seq(variables.size.toLong)), gradients)
      }
    }.map(NDArray.adopt)

  private def inMode[R](recording: Boolean, training: Boolean)(work: => R): R =
    setting(lib.MXAutogradSetIsRecording, recording)(setting(lib.MXAutogradSetIsTraining, training)(work))

  private def setting[R](set: (Int, Pointer) => Int, value: Boolean)(work: => R): R = {
    val before = result(set(flag(value), _)).getInt(0)
    try work finally check(set(before, slot()))
  }

  private def flag(is: Boolean): Int = if (is) 1 else 0
}
