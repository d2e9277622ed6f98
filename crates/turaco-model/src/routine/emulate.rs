//! Runs the routines that an export prints, rounding each operation as the target does.

use rayon::prelude::*;

use super::form::Routine;
use super::run::Tables;
use super::style::Precision;
use crate::routing::{ADMITTED, UNTRAINED};
use turaco_core::Rows;
use turaco_core::eval::{BLOCK, Block, Domain, Lanes};
use turaco_core::graph::{Binary, Comparison, Logic, Unary};

impl Routine {
    pub fn emulate(&self, inputs: &Rows, precision: Precision) -> Rows {
        let (width, results) = (inputs.width(), self.results());
        let mut outputs = Rows::filled(inputs.len(), results, 0.0);
        let blocks = outputs.values_mut().par_chunks_mut(BLOCK * results);
        blocks.zip(inputs.values().par_chunks(BLOCK * width)).for_each(|(outputs, rows)| {
            for (result, lanes) in
                self.run(&mut Rounded { inner: Block::new(rows, width), precision }).iter().enumerate()
            {
                lanes.scatter(&mut outputs[result..], results, rows.len() / width);
            }
        });
        outputs
    }

    /// For the routine that routes: the group of each row, or [`UNTRAINED`] for any row that it flags.
    pub fn emulate_groups(&self, inputs: &Rows, precision: Precision) -> Vec<usize> {
        let routes = self.emulate(inputs, precision);
        routes.iter().map(|route| if route[0] == ADMITTED { route[1] as usize } else { UNTRAINED }).collect()
    }
}

/// Rounding an f64 sum, product, quotient or root to f32 gives exactly what the f32 operation does.
struct Rounded<'a> {
    inner: Block<'a>,
    precision: Precision,
}

impl Rounded<'_> {
    fn round(&self, mut lanes: Lanes) -> Lanes {
        if let (Precision::F32, Lanes::Numbers(column)) = (self.precision, &mut lanes) {
            column.iter_mut().for_each(|value| *value = f64::from(*value as f32));
        }
        lanes
    }
}

impl Tables for Rounded<'_> {
    fn gather(&mut self, table: &[f64], row: &Lanes, stride: usize) -> Lanes {
        let mut lanes = row.clone();
        if let Lanes::Numbers(column) = &mut lanes {
            column.iter_mut().for_each(|value| *value = table[*value as usize * stride]);
        }
        self.round(lanes)
    }
}

impl Domain for Rounded<'_> {
    type Value = Lanes;

    fn input(&mut self, column: usize) -> Lanes {
        let lanes = self.inner.input(column);
        self.round(lanes)
    }

    fn number(&mut self, value: f64) -> Lanes {
        self.inner.number(self.precision.round(value))
    }

    fn truth(&mut self, value: bool) -> Lanes {
        self.inner.truth(value)
    }

    fn unary(&mut self, op: Unary, x: &Lanes) -> Lanes {
        let lanes = self.inner.unary(op, x);
        self.round(lanes)
    }

    fn binary(&mut self, op: Binary, a: &Lanes, b: &Lanes) -> Lanes {
        let lanes = self.inner.binary(op, a, b);
        self.round(lanes)
    }

    fn compare(&mut self, op: Comparison, a: &Lanes, b: &Lanes) -> Lanes {
        self.inner.compare(op, a, b)
    }

    fn logic(&mut self, op: Logic, a: &Lanes, b: &Lanes) -> Lanes {
        self.inner.logic(op, a, b)
    }

    fn not(&mut self, x: &Lanes) -> Lanes {
        self.inner.not(x)
    }

    fn select(&mut self, condition: &Lanes, then: &Lanes, otherwise: &Lanes) -> Lanes {
        self.inner.select(condition, then, otherwise)
    }
}
