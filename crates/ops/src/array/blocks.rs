//! `depth_to_space` and `space_to_depth`, which trade channels for blocks of positions.

use crate::prelude::*;

params! {
struct Blocks {
    /// The side of each block.
    block_size: i32,
}

}

pub fn register(registry: &mut Registry) {
    registry.add(
        Op::<Blocks>::new("depth_to_space", "Spreads channels over blocks of positions.")
            .shapes_from_body()
            .body(|p, x| {
                let ([n, c, h, w], side) = p.sizes(x[0])?;
                let area = side * side;
                ensure!(c % area == 0, "{c} channels do not fill blocks of {side} by {side}");
                let blocks = x[0].reshape(&[n, side, side, c / area, h, w]);
                let [height, width] = [h, w].map(|size| size.saturating_mul(side));
                Ok(blocks.permute(&[0, 3, 4, 1, 5, 2]).reshape(&[n, c / area, height, width]))
            }),
    );
    registry.add(
        Op::<Blocks>::new("space_to_depth", "Gathers blocks of positions into channels.")
            .shapes_from_body()
            .body(|p, x| {
                let ([n, c, h, w], side) = p.sizes(x[0])?;
                ensure!(
                    h % side == 0 && w % side == 0,
                    "{h} by {w} does not divide into blocks of {side}"
                );
                let blocks = x[0].reshape(&[n, c, h / side, side, w / side, side]);
                let channels = c.saturating_mul(side * side);
                Ok(blocks.permute(&[0, 3, 5, 1, 2, 4]).reshape(&[n, channels, h / side, w / side]))
            }),
    );
}

impl Blocks {
    fn sizes(&self, data: Val) -> Result<([usize; 4], usize)> {
        let sizes = data.shape()[..].try_into();
        let sizes = sizes.map_err(|_| err!("data must have 4 dimensions, not {}", data.rank()))?;
        ensure!(data.count() > 0, "data of shape {} is empty", Tuple(&data.shape()));
        Ok((sizes, positive("block_size", self.block_size)?))
    }
}
