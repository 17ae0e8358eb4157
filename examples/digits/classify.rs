//! Classifies the held-out digits with the model that train.py exported, and compares with Python.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use mxnet::base::Context;
use mxnet::runtime::{Model, Predictor};
use mxnet::tensor::Tensor;
use mxnet::tensor::params::Saved;

fn floats(tensor: &Tensor) -> Result<Vec<f32>, Box<dyn Error>> {
    let bytes = tensor.to_bytes()?;
    Ok(bytes.as_chunks().0.iter().copied().map(f32::from_ne_bytes).collect())
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(env::args_os().nth(1).ok_or("usage: classify FOLDER")?);
    let read = |name| fs::read(folder.join(name));
    let held_out = Saved::parse(&read("held-out.params")?)?;
    let array = |name| -> Result<Tensor, Box<dyn Error>> {
        let at = held_out.names.iter().position(|key| key == name);
        Ok(at.and_then(|at| held_out.arrays[at].as_ref()).ok_or(name)?.to_dense()?)
    };
    let (images, answers) = (array("images")?, floats(&array("answers")?)?);

    let (symbol, parameters) = (read("digits-symbol.json")?, read("digits-0000.params")?);
    let model = Model::load(&symbol, &parameters, Context::HOST, &[])?;
    let predictor = Predictor::new(model, &[("data", images.shape().into())], &[])?;
    predictor.input("data")?.copy_from(&images)?;
    predictor.executor().forward(false)?;

    let scores = floats(&predictor.output(0)?)?;
    let agrees =
        |&(row, &answer): &(&[f32], &f32)| row.iter().all(|&it| it <= row[answer as usize]);
    let same = scores.chunks(10).zip(&answers).filter(agrees).count();
    println!("Rust: {same} of {} answers equal Python's", answers.len());
    Ok(())
}
