// Classifies the held-out digits with the model that train.py exported, and compares with Python.

import mxrs._

object Classify {
  def main(arguments: Array[String]): Unit = {
    val folder = arguments(0)
    val model = Model.load(s"$folder/digits", context = if (Context.gpuCount > 0) Context.gpu() else Context.cpu)
    val heldOut = NDArray.load(s"$folder/held-out.params")

    val answers = nd.argmax(model(heldOut("images")), axis = 1).toArray
    val same = answers.zip(heldOut("answers").toArray).count { case (ours, python) => ours == python }
    println(s"Scala: $same of ${answers.length} answers equal Python's")
  }
}
