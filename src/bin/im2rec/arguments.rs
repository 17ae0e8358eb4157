//! The two forms of the command line: flags, as in MXNet's im2rec.py, and keys, as in its im2rec.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use lexopt::{Arg, Parser, ValueExt};
use mxnet::engine::cores;
use mxnet::io::{Part, Resampling};
use mxnet::tensor::picture::Colors;

use crate::Result;
use crate::lists::Listing;
use crate::pack::{Job, Labelling, Packing};
use crate::transform::{Encoding, Transform};

pub const HELP: &str = include_str!("help.txt");

pub enum Command {
    Help,
    List(Listing),
    Pack(Packing, Vec<Job>),
}

const SWITCHES: &str = "help list recursive no-shuffle pass-through center-crop pack-label";
const VALUED: &str = "exts chunks train-ratio test-ratio resize quality num-thread color encoding";
const KEYS: &str = "color resize label_width pack_label nsplit part center_crop quality encoding \
                    inter_method unchanged";

/// Flags and keys with their values, in the order given. A switch has the value 1.
#[derive(Default)]
struct Settings(Vec<(&'static str, String)>);

impl Settings {
    fn all(&self, name: &str) -> impl Iterator<Item = &String> {
        let is_named = move |own: &str| own.replace('_', "-") == name.replace('_', "-");
        self.0.iter().filter(move |(own, _)| is_named(own)).map(|(_, value)| value)
    }

    fn get<T: FromStr>(&self, name: &str, default: T, valid: impl Fn(&T) -> bool) -> Result<T> {
        let Some(text) = self.all(name).last() else { return Ok(default) };
        let value = text.parse().ok().filter(valid);
        Ok(value.ok_or_else(|| format!("{name} cannot be '{text}'; see --help"))?)
    }

    fn is_on(&self, name: &str) -> Result<bool> {
        Ok(self.get(name, 0, |_| true)? != 0)
    }

    fn count(&self, name: &str, default: usize) -> Result<usize> {
        self.get(name, default, |&count| count > 0)
    }
}

pub fn parse() -> Result<Command> {
    let (mut parser, mut settings, mut paths) = (Parser::from_env(), Settings::default(), vec![]);
    while let Some(argument) = parser.next()? {
        match argument {
            Arg::Short('h') => return Ok(Command::Help),
            Arg::Long(start) => match flag(start)? {
                "help" => return Ok(Command::Help),
                "exts" => {
                    for ending in parser.values()? {
                        settings.0.push(("exts", ending.string()?));
                    }
                }
                name if SWITCHES.split(' ').any(|switch| switch == name) => {
                    settings.0.push((name, "1".into()))
                }
                name => settings.0.push((name, parser.value()?.string()?)),
            },
            Arg::Value(path) if paths.len() < 3 => paths.push(PathBuf::from(path)),
            Arg::Value(pair) => settings.0.push(key(&pair.string()?)?),
            Arg::Short(_) => return Err(argument.unexpected().into()),
        }
    }
    match &paths[..] {
        [prefix, root] if settings.is_on("list")? => listing(prefix, root, &settings),
        [prefix, root] => pack_by_prefix(prefix, root, &settings),
        [list, root, output] if !settings.is_on("list")? => pack_one(list, root, output, &settings),
        _ => Err(format!("wrong number of paths\n\n{HELP}").into()),
    }
}

/// Like argparse, this takes any start of a flag that no other shares.
fn flag(start: &str) -> Result<&'static str> {
    let flags = SWITCHES.split(' ').chain(VALUED.split(' '));
    match flags.filter(|flag| flag.starts_with(start)).collect::<Vec<_>>()[..] {
        [flag] => Ok(flag),
        _ => Err(format!("--{start} is unknown or ambiguous; see --help").into()),
    }
}

fn key(pair: &str) -> Result<(&'static str, String)> {
    let known =
        |(key, value): (_, &str)| Some((KEYS.split(' ').find(|k| *k == key)?, value.into()));
    let setting = pair.split_once('=').and_then(known);
    Ok(setting.ok_or_else(|| format!("'{pair}' is not a known KEY=VALUE; see --help"))?)
}

fn listing(prefix: &Path, root: &Path, settings: &Settings) -> Result<Command> {
    let mut endings: Vec<_> = settings.all("exts").map(|e| e.trim_matches('.').into()).collect();
    if endings.is_empty() {
        endings = ["jpeg", "jpg", "png"].map(String::from).into();
    }
    let train = settings.get("train-ratio", 1.0, |share| (0.0..=1.0).contains(share))?;
    let test =
        settings.get("test-ratio", 0.0, |share| (0.0..=1.0 + 1e-9 - train).contains(share))?;
    Ok(Command::List(Listing {
        prefix: prefix.into(),
        root: root.into(),
        endings,
        recursive: settings.is_on("recursive")?,
        shuffle: !settings.is_on("no-shuffle")?,
        chunks: settings.count("chunks", 1)?,
        train,
        test,
    }))
}

fn pack_by_prefix(prefix: &Path, root: &Path, settings: &Settings) -> Result<Command> {
    let prefix = std::path::absolute(prefix)?;
    let folder = if prefix.is_dir() { &prefix } else { prefix.parent().unwrap_or(&prefix) };
    let mut lists = crate::lists::entries(folder)?;
    lists.retain(|path| {
        let bytes = path.as_os_str().as_encoded_bytes();
        bytes.starts_with(prefix.as_os_str().as_encoded_bytes()) && bytes.ends_with(b".lst")
    });
    if lists.is_empty() {
        return Err(format!("there is no list '{}*.lst'", prefix.display()).into());
    }
    let jobs = lists.into_iter().map(|list| Job {
        records: list.with_extension("rec"),
        index: list.with_extension("idx"),
        list,
        part: Part::WHOLE,
    });
    let labelling = if settings.is_on("pack-label")? { Labelling::All } else { Labelling::First };
    let transform = transform(settings, settings.is_on("center-crop")?)?;
    Ok(Command::Pack(packing(root, labelling, transform, settings)?, jobs.collect()))
}

fn pack_one(list: &Path, root: &Path, output: &Path, settings: &Settings) -> Result<Command> {
    let count = settings.count("nsplit", 1)?;
    let part = Part { index: settings.get("part", 0, |&index| index < count)?, count };
    let suffix = if count > 1 { format!(".part{:03}", part.index) } else { String::new() };
    let named = |path: &Path| OsString::from_iter([path.as_os_str(), suffix.as_ref()]).into();
    let index = output.with_extension("idx");
    if index == output {
        return Err("the output must not end in .idx, which is its index".into());
    }
    let job = Job { list: list.into(), part, records: named(output), index: named(&index) };
    let width = settings.count("label_width", 1)?;
    let labelling = Labelling::Fixed { width, packed: settings.is_on("pack_label")? };
    let square = settings.is_on("center_crop")? && settings.get("resize", 0, |_| true)? > 0;
    let transform = transform(settings, square)?;
    Ok(Command::Pack(packing(root, labelling, transform, settings)?, vec![job]))
}

fn packing(
    root: &Path, labelling: Labelling, transform: Transform, settings: &Settings,
) -> Result<Packing> {
    let unchanged = settings.is_on("pass-through")? || settings.is_on("unchanged")?;
    let threads = settings.count("num-thread", cores::count())?.min(cores::count());
    Ok(Packing {
        root: root.into(),
        labelling,
        transform: (!unchanged).then_some(transform),
        threads,
    })
}

fn transform(settings: &Settings, square: bool) -> Result<Transform> {
    let known = |ending: &String| ending == ".jpg" || ending == ".png";
    let quality = settings.get("quality", 95, |&quality| quality <= 100)?;
    let encoding = match settings.get("encoding", ".jpg".into(), known)?.as_str() {
        ".png" => Encoding::Png { compression: if quality > 9 { 3 } else { quality } },
        _ => Encoding::Jpeg { quality },
    };
    let colors = match settings.get("color", 1, |code| (-1..=1).contains(code))? {
        0 => Colors::Grey,
        1 => Colors::Rgb,
        _ => Colors::AsStored,
    };
    let resampling = Resampling::from_code(settings.get("inter_method", 1, |_| true)?)?;
    Ok(Transform {
        colors,
        square,
        side: settings.get("resize", 0, |_| true)?,
        resampling,
        encoding,
    })
}
