//! Two-bit gradient compression: each element becomes -threshold, 0 or threshold, and the remainder
//! is carried over to the next push.

use std::collections::BTreeMap;

use base::{Result, ResultExt, bail, ensure};
use ops::{Attributes, Params, params};
use plan::evaluate;
use tensor::{Tensor, Value};

use super::Key;
use crate::runtime::filled;

params! {
    struct Settings {
        r#type: String,
        threshold: f32 = 0.5,
    }
}

pub struct Compression {
    pub threshold: f32,
    /// The remainders, by key and by position among the values that are pushed together.
    residuals: BTreeMap<(Key, usize), Tensor>,
}

impl Compression {
    pub fn new(parameters: &Attributes) -> Result<Option<Self>> {
        let Settings { r#type, threshold } = Settings::parse(parameters)?;
        ensure!(threshold > 0.0, "threshold must be positive, not {threshold}");
        match r#type.as_str() {
            "none" => Ok(None),
            "2bit" => Ok(Some(Self { threshold, residuals: BTreeMap::new() })),
            other => bail!("unknown type '{other}': it must be 2bit or none"),
        }
    }

    pub fn apply(&mut self, key: &Key, values: &[Value]) -> Result<Vec<Value>> {
        let compress = |(position, value): (usize, &Value)| {
            let value = value.require_dense().about(|| "gradient compression")?;
            let (slot, context) = ((key.clone(), position), value.context());
            let residual = self
                .residuals
                .get(&slot)
                .map_or_else(|| filled(context, value.ty(), 0), |r| r.on(context))?;
            let mut results = evaluate(context, &[value.clone(), residual], |x| {
                let total = x[0] + x[1];
                let sent = (total.greater_equal(self.threshold)
                    - total.less_equal(-self.threshold))
                    * self.threshold;
                vec![sent, total - sent]
            })?;
            self.residuals.insert(slot, results.remove(1));
            Ok(results.remove(0).into())
        };
        values.iter().enumerate().map(compress).collect()
    }
}
