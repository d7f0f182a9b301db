//! Reads a TensorFlow Lite file into a [`Graph`], as far as the two hand networks use the format.
//!
//! Field and operator numbers are those of TensorFlow's `schema.fbs`. Every shape is checked here, so that running the
//! graph cannot fail on a damaged file, nor take unbounded time or memory.

use anyhow::{Context, Result, bail, ensure};
use half::f16;
use half::slice::HalfFloatSliceExt;

use super::flatbuffer::Table;
use super::graph::{Filters, Graph, Operation, Shape, Step};

// Limits, each at least four times what the full networks need.
const MOST_TENSORS: usize = 2_000;
const MOST_VALUES_IN_A_TENSOR: usize = 4_000_000;
const MOST_VALUES_IN_ALL: usize = 64_000_000;
const MOST_MULTIPLICATIONS: usize = 2_000_000_000;

const ADD: usize = 0;
const CONCATENATION: usize = 2;
const CONV_2D: usize = 3;
const DEPTHWISE_CONV_2D: usize = 4;
const DEQUANTIZE: usize = 6;
const FULLY_CONNECTED: usize = 9;
const LOGISTIC: usize = 14;
const MAX_POOL_2D: usize = 17;
const RESHAPE: usize = 22;
const RESIZE_BILINEAR: usize = 23;
const PAD: usize = 34;
const MEAN: usize = 40;
const PRELU: usize = 54;

const FLOAT32: u8 = 0;
const FLOAT16: u8 = 1;
const NO_ACTIVATION: u8 = 0;
const RELU6: u8 = 3;
const SAME_PADDING: u8 = 0;

/// A tensor as the file declares it. Only constants have data.
#[derive(Clone, Copy)]
struct Tensor<'a> {
    /// Sizes in the file's order, channels last, with leading ones up to four.
    sizes: [usize; 4],
    kind: u8,
    data: &'a [u8],
    /// Whether it is the input or an earlier step's output.
    computed: bool,
}

struct Reader<'a> {
    tensors: Vec<Tensor<'a>>,
    steps: Vec<Step>,
    values: usize,
    multiplications: usize,
}

pub(super) fn read(file: &[u8]) -> Result<Graph> {
    ensure!(file.get(4..8) == Some(b"TFL3"), "it is not a TensorFlow Lite file");
    let model = Table::root(file)?;
    let codes = model.tables(1, MOST_TENSORS)?;
    let graph = *model.tables(2, 1)?.first().context("it holds no graph")?;
    let buffers = model.tables(4, MOST_TENSORS)?;
    let tensors = graph.tables(0, MOST_TENSORS)?.iter().map(|table| tensor(table, &buffers)).collect::<Result<_>>()?;
    let mut reader = Reader { tensors, steps: Vec::new(), values: 0, multiplications: 0 };

    let input = *graph.numbers(1, 1)?.first().context("it has no input")?;
    reader.define(input)?;
    for (index, operator) in graph.tables(3, MOST_TENSORS)?.iter().enumerate() {
        let code = codes.get(operator.number(0)?).context("an operator has no code")?;
        // Old files hold the code in a byte, new ones in a later field.
        let code = usize::from(code.byte(0)?).max(code.number(3)?);
        reader.operator(code, operator).with_context(|| format!("operator {index}"))?;
    }
    let shaped = |id| Ok((id, reader.shape(id)?));
    let (input, outputs) = (shaped(input)?, graph.numbers(2, 8)?.into_iter().map(shaped).collect::<Result<_>>()?);
    Ok(Graph::new(input, reader.steps, outputs))
}

fn tensor<'a>(table: &Table<'a>, buffers: &[Table<'a>]) -> Result<Tensor<'a>> {
    let declared = table.numbers(0, 4)?;
    let mut sizes = [1; 4];
    sizes[4 - declared.len()..].copy_from_slice(&declared);
    let values = sizes.iter().fold(1_usize, |product, &size| product.saturating_mul(size));
    ensure!((1..=MOST_VALUES_IN_A_TENSOR).contains(&values), "a tensor has the unsupported shape {declared:?}");
    let data = buffers.get(table.number(2)?).context("a tensor has no buffer")?.bytes(0)?;
    Ok(Tensor { sizes, kind: table.byte(1)?, data, computed: false })
}

impl<'a> Reader<'a> {
    fn operator(&mut self, code: usize, operator: &Table) -> Result<()> {
        let mut inputs = operator.numbers(1, 3)?;
        let output = *operator.numbers(2, 1)?.first().context("it has no output")?;
        let first = *inputs.first().context("it has no input")?;
        let other = |index: usize| inputs.get(index).copied().context("it lacks an input");
        if code == DEQUANTIZE {
            let constant = self.tensor(first)?;
            ensure!(!constant.computed && !self.tensor(output)?.computed, "only weights can be dequantised");
            self.tensors[output] = constant;
            return Ok(());
        }

        let options = operator.table(4)?;
        let (from, declared) = (self.shape(first)?, self.tensor(output)?.shape());
        let (operation, shape) = match code {
            CONV_2D | DEPTHWISE_CONV_2D | FULLY_CONNECTED => {
                self.convolution(code, &options, from, other(1)?, other(2)?)?
            }
            ADD => {
                ensure!(self.shape(other(1)?)? == from && options.byte(0)? == NO_ACTIVATION, "unsupported addition");
                (Operation::Add, from)
            }
            PRELU => (Operation::Prelu(self.floats(other(1)?, from.channels)?), from),
            LOGISTIC => (Operation::Logistic, from),
            MAX_POOL_2D => {
                let halves = (1..=4).all(|field| options.number(field).is_ok_and(|size| size == 2));
                ensure!(halves && from.height % 2 == 0 && from.width % 2 == 0, "unsupported pooling");
                (Operation::MaxPool, from.strided(2))
            }
            MEAN => (Operation::Mean, Shape { height: 1, width: 1, ..from }),
            PAD => (Operation::PadChannels, Shape { channels: declared.channels.max(from.channels), ..from }),
            RESIZE_BILINEAR => (Operation::Resize, Shape { channels: from.channels, ..declared }),
            RESHAPE => (Operation::List, Shape::list(from.len() / declared.channels, declared.channels)),
            CONCATENATION => {
                let second = self.shape(other(1)?)?;
                let lists = [from, second].iter().all(|&list| list == Shape::list(list.width, from.channels));
                ensure!(lists && options.number(0)? == 1, "unsupported concatenation");
                (Operation::Append, Shape::list(from.width + second.width, from.channels))
            }
            _ => bail!("its type, {code}, is not one that the hand networks use"),
        };
        ensure!(shape == declared && (code != RESHAPE || shape.len() == from.len()), "its shapes do not fit");
        self.define(output)?;
        inputs.truncate(if matches!(code, ADD | CONCATENATION) { 2 } else { 1 });
        self.steps.push(Step { operation, inputs, output, shape });
        Ok(())
    }

    /// A fully connected layer is a convolution of a single pixel.
    fn convolution(
        &mut self,
        code: usize,
        options: &Table,
        from: Shape,
        weights: usize,
        biases: usize,
    ) -> Result<(Operation, Shape)> {
        let [count, side, other_side, depth] = self.tensor(weights)?.sizes;
        let (channels, side, stride, activation) = match code {
            CONV_2D => (count, side, options.number(1)?, options.byte(3)?),
            DEPTHWISE_CONV_2D => (depth, side, options.number(1)?, options.byte(4)?),
            _ => (other_side, 1, 1, options.byte(0)?),
        };
        let square = code == FULLY_CONNECTED || (side == other_side && stride == options.number(2)?);
        let padded = side == 1 || options.byte(0)? == SAME_PADDING;
        let usual = matches!(side, 1 | 3 | 5) && matches!(stride, 1 | 2) && matches!(activation, NO_ACTIVATION | RELU6);
        ensure!(square && padded && usual && depth == from.channels, "unsupported convolution");

        let shape = Shape { channels, ..from.strided(stride) };
        let count = side * side * depth * if code == DEPTHWISE_CONV_2D { 1 } else { channels };
        self.multiplications = self.multiplications.saturating_add(count.saturating_mul(shape.area()));
        ensure!(self.multiplications <= MOST_MULTIPLICATIONS, "the network is too large");
        let mut weights = self.floats(weights, count)?;
        if side > 1 {
            weights = weights.chunks(side * side * depth).flat_map(|filter| channels_first(filter, depth)).collect();
        }
        let filters =
            Filters { weights, biases: self.floats(biases, channels)?, side, stride, clamped: activation == RELU6 };
        Ok((
            if code == DEPTHWISE_CONV_2D { Operation::Depthwise(filters) } else { Operation::Convolve(filters) },
            shape,
        ))
    }

    fn tensor(&self, id: usize) -> Result<Tensor<'a>> {
        self.tensors.get(id).copied().context("it names a tensor that does not exist")
    }

    /// The shape of a tensor that has been computed.
    fn shape(&self, id: usize) -> Result<Shape> {
        let tensor = self.tensor(id)?;
        ensure!(tensor.computed, "a tensor is used before it is computed");
        Ok(tensor.shape())
    }

    fn define(&mut self, id: usize) -> Result<()> {
        let tensor = self.tensor(id)?;
        ensure!(!tensor.computed && tensor.sizes[0] == 1, "a tensor is computed twice, or in batches");
        self.tensors[id].computed = true;
        self.reserve(tensor.shape().len())
    }

    fn reserve(&mut self, values: usize) -> Result<()> {
        self.values += values;
        ensure!(self.values <= MOST_VALUES_IN_ALL, "the network is too large");
        Ok(())
    }

    /// A constant that must hold `count` numbers.
    fn floats(&mut self, id: usize, count: usize) -> Result<Vec<f32>> {
        let Tensor { kind, data, .. } = self.tensor(id)?;
        self.reserve(count)?;
        match kind {
            FLOAT32 if data.len() == 4 * count => {
                Ok(data.as_chunks().0.iter().map(|&b| f32::from_le_bytes(b)).collect())
            }
            FLOAT16 if data.len() == 2 * count => {
                let halves: Vec<_> = data.as_chunks().0.iter().map(|&bytes| f16::from_le_bytes(bytes)).collect();
                let mut floats = vec![0.0; count];
                halves.convert_to_f32_slice(&mut floats);
                Ok(floats)
            }
            _ => bail!("its weights are missing or not floating-point numbers"),
        }
    }
}

impl Tensor<'_> {
    fn shape(&self) -> Shape {
        let [_, height, width, channels] = self.sizes;
        Shape { channels, height, width }
    }
}

fn channels_first(filter: &[f32], channels: usize) -> impl Iterator<Item = f32> {
    (0..channels).flat_map(move |channel| filter[channel..].iter().step_by(channels).copied())
}
