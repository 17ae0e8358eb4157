package mxrs

import com.sun.jna.Pointer

import Native._

/** A saved network with its parameters. Any number of threads may call it, with any shapes.
  * To train it, give its `weights` gradients and call it inside `Autograd.record`. */
final class Model(symbolPath: String, parametersPath: String, context: Context = Context.cpu)
    extends AutoCloseable {
  private val symbol = Model.create(lib.MXSymbolCreateFromFile(symbolPath, _), lib.MXSymbolFree)
  private val names = namesOf(0)
  private val parameters = NDArray.load(parametersPath).map { case (key, array) =>
    key.replaceFirst("^(arg|aux):", "") -> array.on(context)
  }
  private val (labels, fed) = names.filterNot(parameters.contains).partition(_.endsWith("label"))
  private val graph = {
    val fixed = names.indices.filter(at => parameters.contains(names(at))).mkString("(", ",", ")")
    val (keys, values) = (strings(Seq("param_indices")), strings(Seq(fixed)))
    symbol.use(it => Model.create(lib.MXCreateCachedOpEx(it, 1, keys, values, _), lib.MXFreeCachedOp))
  }

  /** The names of the arrays that `predict` takes, in order. */
  def inputs: Vector[String] = fed

  /** The parameters that are not auxiliary states, and so can be trained. */
  val weights: Map[String, NDArray] =
    namesOf(1).filter(parameters.contains).map(it => it -> parameters(it)).toMap

  /** The first output. */
  def apply(arrays: NDArray*): NDArray = predict(arrays: _*).head

  /** A model's labels may follow its inputs, and while recording they must. */
  def predict(arrays: NDArray*): Vector[NDArray] = {
    val hasLabels = arrays.size > fed.size || Autograd.isRecording
    val taken = if (hasLabels) fed ++ labels else fed
    require(arrays.size == taken.size, s"the model takes ${taken.mkString(", ")}")
    val blanks = if (hasLabels) Nil else blankLabels(arrays)
    val byName = parameters ++ taken.zip(arrays.map(_.on(context))) ++ blanks
    Handle.useAll(names.map(byName)) { all =>
      graph.use(it => listed(lib.MXInvokeCachedOp(it, names.size, all, _, _)))
    }.map(NDArray.adopt)
  }

  /** Writes the two files that `Model.load` and Python read. */
  def save(prefix: String, epoch: Int = 0): Unit = {
    symbol.use(it => check(lib.MXSymbolSaveToFile(it, s"$prefix-symbol.json")))
    NDArray.save(Model.parametersPath(prefix, epoch), parameters.map { case (name, array) =>
      s"${if (weights.contains(name)) "arg" else "aux"}:$name" -> array
    })
  }

  override def close(): Unit = (Seq(graph, symbol) ++ parameters.values).foreach(_.close())

  /** 0 lists all the inputs, and 1 leaves out the auxiliary states. */
  private def namesOf(which: Int): Vector[String] =
    symbol.use(it => listed(lib.NNSymbolListInputNames(it, which, _, _))).map(text)

  /** A network that was saved with its loss has inputs for labels, which prediction ignores. */
  private def blankLabels(arrays: Seq[NDArray]): Seq[(String, NDArray)] = if (labels.isEmpty) Nil else {
    val shapes = arrays.map(_.shape)
    val (offsets, sizes) = (longs(shapes.scanLeft(0L)(_ + _.size)), longs(shapes.flatten))
    val (arguments, ranks, dims, unused) = (namesOf(1), slot(), slot(), slot())
    symbol.use { it =>
      check(lib.MXSymbolInferShapePartialEx64(it, fed.size, strings(fed), offsets, sizes,
        unused, ranks, dims, unused, unused, unused, unused, unused, unused, unused))
    }
    labels.map(arguments.indexOf(_)).map { at =>
      val (rank, first) = (ranks.getPointer(0).getInt(4L * at), dims.getPointer(0).getPointer(8L * at))
      arguments(at) -> first.getLongArray(0, math.max(rank, 0))
    }.map { case (name, shape) =>
      name -> ops.zeros(shape = shape, dtype = arrays.head.dtype, ctx = context)
    }
  }
}

object Model {
  /** What `export` or `save_checkpoint` wrote in Python. */
  def load(prefix: String, epoch: Int = 0, context: Context = Context.cpu): Model =
    new Model(s"$prefix-symbol.json", parametersPath(prefix, epoch), context)

  private def parametersPath(prefix: String, epoch: Int): String =
    "%s-%04d.params".formatLocal(java.util.Locale.ROOT, prefix, epoch)

  private def create(call: Pointer => Int, free: Pointer => Int): Handle =
    new Handle(result(call).getPointer(0), free) {}
}
