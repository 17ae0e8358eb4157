package mxrs

import scala.collection.mutable

import Native._

/** It keeps its state for every weight that it has updated. */
abstract class Optimizer {
  /** The learning rate. */
  var lr: Double

  /** Moves each weight by its gradient. Unless `backward` has reached all of them since their last
    * update, it is an error, and none is moved. */
  final def update(weights: Iterable[NDArray]): Unit = {
    val all = weights.toVector.distinct.map(weight => (weight, weight.grad))
    for ((weight, _) <- all) {
      val isFresh = weight.use(it => result(lib.MXNDArrayGetGradState(it, _))).getInt(0) != 0
      require(isFresh, s"backward has not reached $weight since its last update")
    }
    Autograd.pause {
      for ((weight, gradient) <- all) {
        // In half precision, Adam's average of squares would vanish, and its steps explode.
        val wide = if (weight.dtype.endsWith("float16")) weight.astype("float32") else weight
        step(weight, wide, if (wide eq weight) gradient else gradient.astype("float32"))
        if (wide ne weight) Operators.invokeInto(Seq(weight), "_copyto", Seq(wide))
        weight.use(it => check(lib.MXNDArraySetGradState(it, 0)))
      }
    }
  }

  /** Updates `weight` in place, with the state that is kept under `key`. */
  protected def step(key: NDArray, weight: NDArray, gradient: NDArray): Unit
}

/** Stochastic gradient descent. `wd` is the weight decay. */
final class SGD(var lr: Double = 0.01, momentum: Double = 0, wd: Double = 0) extends Optimizer {
  private val velocities = mutable.Map.empty[NDArray, NDArray]

  protected def step(key: NDArray, weight: NDArray, gradient: NDArray): Unit =
    if (momentum == 0) ops.into(weight).sgd_update(weight, gradient, lr, wd) else {
      val velocity = velocities.getOrElseUpdate(key, ops.zeros_like(weight))
      ops.into(weight).sgd_mom_update(weight, gradient, velocity, lr, momentum, wd)
    }
}

final class Adam(
    var lr: Double = 0.001,
    beta1: Double = 0.9,
    beta2: Double = 0.999,
    epsilon: Double = 1e-8,
    wd: Double = 0
) extends Optimizer {
  private val states = mutable.Map.empty[NDArray, (NDArray, NDArray, Double)]

  protected def step(key: NDArray, weight: NDArray, gradient: NDArray): Unit = {
    val (mean, variance, done) = states.getOrElse(key, (ops.zeros_like(weight), ops.zeros_like(weight), 0.0))
    val steps = done + 1
    states(key) = (mean, variance, steps)
    // The operator leaves it to its caller to correct the bias of the two averages.
    val corrected = lr * math.sqrt(1 - math.pow(beta2, steps)) / (1 - math.pow(beta1, steps))
    ops.into(weight).adam_update(weight, gradient, mean, variance, corrected, beta1, beta2, epsilon, wd)
  }
}
