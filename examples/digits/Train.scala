// Trains the network of train.py from scratch, on the images that train.py saved.

import scala.collection.mutable
import scala.util.Random

import mxrs._

object Train {
  type Layer = NDArray => NDArray

  val (epochs, batchSize, learningRate) = (12, 32, 3e-3)
  val device = if (Context.gpuCount > 0) Context.gpu() else Context.cpu
  val weights = mutable.Buffer.empty[NDArray]

  def trained(array: NDArray): NDArray = { weights += array; array.attachGrad() }
  def filled(value: Double, size: Int): NDArray = ops.full(size, ctx = device, value = value)
  def random(shape: Int*): NDArray = ops.normal(0, math.pow(shape.tail.product.toDouble, -0.5), shape, device)

  def convolution(inputs: Int, outputs: Int): Layer = {
    val filters = trained(random(outputs, inputs, 3, 3))
    val (gamma, beta) = (trained(filled(1, outputs)), trained(filled(0, outputs)))
    val (mean, variance) = (filled(0, outputs), filled(1, outputs))
    x => {
      val y = ops.Convolution(x, filters, kernel = (3, 3), pad = (1, 1), num_filter = outputs, no_bias = true)
      ops.relu(ops.BatchNorm(y, gamma, beta, mean, variance, fix_gamma = false))
    }
  }

  def dense(inputs: Int, outputs: Int): Layer = {
    val (weight, bias) = (trained(random(outputs, inputs)), trained(filled(0, outputs)))
    ops.FullyConnected(_, weight, bias, num_hidden = outputs)
  }

  def main(arguments: Array[String]): Unit = {
    def load(name: String) = {
      val saved = NDArray.load(s"${arguments(0)}/$name.params")
      (saved("images").on(device), saved("labels").on(device))
    }
    val ((images, labels), (heldOutImages, heldOutLabels)) = (load("training"), load("held-out"))

    val pool: Layer = ops.Pooling(_, kernel = (2, 2), stride = (2, 2))
    val network = Function.chain(Seq[Layer](
      convolution(1, 16), convolution(16, 16), pool, convolution(16, 32), convolution(32, 32), pool,
      ops.Dropout(_, p = 0.25), dense(32 * 2 * 2, 10)))
    val (adam, shuffler) = (new Adam, new Random(0))

    for (epoch <- 0 until epochs) {
      adam.lr = learningRate * (epochs - epoch) / epochs
      for (rows <- shuffler.shuffle(Vector.range(0, labels.size.toInt)).grouped(batchSize)) {
        val loss = Autograd.record {
          -ops.mean(ops.pick(ops.log_softmax(network(images(rows))), labels(rows)))
        }
        loss.backward()
        adam.update(weights)
      }
    }

    val answers = ops.argmax(network(heldOutImages), axis = 1).toArray
    val right = answers.zip(heldOutLabels.toArray).count { case (answer, label) => answer == label }
    println(s"Scala: $right of ${answers.length} held-out digits are right")
  }
}
