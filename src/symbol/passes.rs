//! NNVM's graph: a symbol with attributes, and the passes that read and write those.

use base::{DType, PartialShape, Result, ResultExt, bail, ensure, err, mode};
use serde_json::{Value, json};

use super::json::{self, GraphAttributes};
use super::{Declared, Indexed, Symbol};

#[derive(Clone, Default)]
pub struct Graph {
    pub symbol: Symbol,
    /// Each attribute is the name of a type and a value, as in `["int", 3]`.
    attributes: GraphAttributes,
    /// The attributes that hold outputs of nodes, and so have no JSON form.
    entry_lists: std::collections::BTreeMap<String, Symbol>,
}

const PASSES: &str = "CorrectLayout, InferShape, InferType, LoadJSON, LoadLegacyJSON, \
                      OrderMutation, PrintGraphIR and SaveJSON";

impl Graph {
    pub fn new(symbol: Symbol) -> Self {
        Self { symbol, ..Self::default() }
    }

    pub fn set_attribute(&mut self, key: &str, text: &str) -> Result<()> {
        let parsed = serde_json::from_str::<(String, Value)>(text);
        let (kind, value) = parsed.map_err(|error| {
            err!("attribute '{key}' must be JSON of a type and a value, like [\"int\", 3]: {error}")
        })?;
        self.entry_lists.remove(key);
        self.attributes.insert(key.into(), json!([kind, value]));
        Ok(())
    }

    pub fn set_entry_list(&mut self, key: &str, list: Symbol) {
        self.attributes.remove(key);
        self.entry_lists.insert(key.into(), list);
    }

    pub fn attribute(&self, key: &str) -> Result<Option<String>> {
        ensure!(!self.entry_lists.contains_key(key), "attribute '{key}' has no form as JSON");
        Ok(self.attributes.get(key).map(Value::to_string))
    }

    pub fn after_pass(self, name: &str) -> Result<Self> {
        self.apply(name).about(|| format!("pass {name}"))
    }

    fn apply(mut self, name: &str) -> Result<Self> {
        let text = |key: &str, text: String| [(key.into(), json!(["str", text]))].into();
        match name {
            "SaveJSON" => {
                let attributes = text("json", json::save_with(&self.symbol, self.attributes)?);
                self = Self { attributes, ..Self::default() };
            }
            "LoadJSON" | "LoadLegacyJSON" => {
                let saved = self.attributes.get("json").and_then(|value| value[1].as_str());
                let saved =
                    saved.ok_or_else(|| err!("the graph has no text as attribute 'json'"))?;
                let (symbol, attributes) = json::load_with(saved.as_bytes())?;
                self = Self { symbol, attributes, ..Self::default() };
            }
            "PrintGraphIR" => {
                self = Self {
                    attributes: text("graphir", self.symbol.describe()?),
                    ..Self::default()
                };
            }
            "InferShape" => {
                let numpy = mode::is_numpy();
                let read = |dims| PartialShape::from_abi(&parse::<Vec<i64>>(dims)?, numpy);
                let write = |shape: &PartialShape| json!(shape.to_abi(numpy).unwrap_or_default());
                self.infer("shape", "list_shape", read, write)?;
            }
            "InferType" => {
                let read = |code| DType::from_optional_code(parse(code)?);
                let write = |dtype: &Option<DType>| json!(dtype.map_or(-1, DType::code));
                self.infer("dtype", "list_int", read, write)?;
            }
            // These have nothing to do: nodes run in order, and a plan chooses its own layouts.
            "OrderMutation" | "CorrectLayout" => {}
            _ => bail!("there is no such pass: the passes are {PASSES}"),
        }
        Ok(self)
    }

    /// Infers the attribute `fact`, with an element for each output of each node, from the
    /// attribute `{fact}_inputs`.
    fn infer<T: Declared>(
        &mut self, fact: &str, kind: &str, read: impl Fn(Value) -> Result<T>,
        write: impl Fn(&T) -> Value,
    ) -> Result<()> {
        let (graph, key) = (Indexed::new(&self.symbol)?, format!("{fact}_inputs"));
        let given = self.attributes.remove(&key).map_or(json!([]), |mut value| value[1].take());
        let given = parse::<Vec<Value>>(given).and_then(|all| all.into_iter().map(read).collect());
        let mut inputs: Vec<T> = given.about(|| format!("attribute '{key}'"))?;
        let count = graph.variables.len();
        ensure!(inputs.len() <= count, "attribute '{key}' lists more than the {count} inputs");
        inputs.resize(count, T::default());
        let facts = graph.infer(inputs, mode::is_numpy())?.facts;
        let unknown = facts.iter().filter(|fact| !fact.is_known()).count();
        self.attributes.extend([
            (fact.into(), json!([kind, facts.iter().map(write).collect::<Vec<_>>()])),
            (format!("{fact}_num_unknown_nodes"), json!(["size_t", unknown])),
        ]);
        Ok(())
    }
}

fn parse<T: serde::de::DeserializeOwned>(value: Value) -> Result<T> {
    serde_json::from_value(value).map_err(|error| err!("{error}"))
}
