//! Runs a network, step by step, on `rten`'s operators.
//!
//! The steps are called from here, and not through an `rten::Model`, because a model cannot be given the faster
//! [`depthwise`] kernel. Tensors are held one channel after another, as `rten` wants them.

use anyhow::{Result, anyhow};
use fearless_simd::{Level, dispatch};
use rten::ops::{self, CoordTransformMode, NearestMode, Padding, ResizeMode, ResizeTarget};
use rten::{BufferPool, ValueView};

use super::depthwise;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Shape {
    pub(super) channels: usize,
    pub(super) height: usize,
    pub(super) width: usize,
}

impl Shape {
    /// A list of `entries`, each of `fields` values. Field `f` of entry `e` is at `f * entries + e`.
    pub(super) const fn list(entries: usize, fields: usize) -> Shape {
        Shape { channels: fields, height: 1, width: entries }
    }

    /// A square colour picture.
    pub(super) const fn picture(side: usize) -> Shape {
        Shape { channels: 3, height: side, width: side }
    }

    pub(super) fn area(self) -> usize {
        self.height * self.width
    }

    pub(super) fn len(self) -> usize {
        self.channels * self.area()
    }

    pub(super) fn strided(self, stride: usize) -> Shape {
        Shape { height: self.height.div_ceil(stride), width: self.width.div_ceil(stride), ..self }
    }

    fn batch(self) -> [usize; 4] {
        [1, self.channels, self.height, self.width]
    }
}

/// The square filters of a convolution, which pads its input with zeros.
pub(super) struct Filters {
    /// By output channel, input channel (unless depthwise), row and column.
    pub(super) weights: Vec<f32>,
    pub(super) biases: Vec<f32>,
    pub(super) side: usize,
    pub(super) stride: usize,
    /// Whether results are kept between 0 and 6 (ReLU6).
    pub(super) clamped: bool,
}

impl Filters {
    pub(super) fn bounds(&self) -> (f32, f32) {
        if self.clamped { (0.0, 6.0) } else { (f32::NEG_INFINITY, f32::INFINITY) }
    }
}

pub(super) enum Operation {
    Convolve(Filters),
    /// Filters each channel alone.
    Depthwise(Filters),
    Add,
    /// Scales negative values by one slope a channel.
    Prelu(Vec<f32>),
    Logistic,
    /// The largest of each two by two pixels.
    MaxPool,
    /// The mean of each channel.
    Mean,
    /// Appends channels of zeros.
    PadChannels,
    Resize,
    /// Cuts each pixel's channels into the entries of a list.
    List,
    /// Joins two lists.
    Append,
}

pub(super) struct Step {
    pub(super) operation: Operation,
    pub(super) inputs: Vec<usize>,
    pub(super) output: usize,
    pub(super) shape: Shape,
}

/// A network whose shapes are known to fit. Tensors are named by number.
pub(super) struct Graph {
    input: (usize, Shape),
    steps: Vec<Step>,
    outputs: Vec<(usize, Shape)>,
    shapes: Vec<Shape>,
    /// For each tensor, the step after which its memory can be used again.
    last_use: Vec<usize>,
}

impl Graph {
    pub(super) fn new(input: (usize, Shape), steps: Vec<Step>, outputs: Vec<(usize, Shape)>) -> Graph {
        let tensors = steps.iter().map(|step| step.output).fold(input.0, usize::max) + 1;
        let (mut shapes, mut last_use) = (vec![input.1; tensors], vec![usize::MAX; tensors]);
        for (index, step) in steps.iter().enumerate() {
            shapes[step.output] = step.shape;
            step.inputs.iter().for_each(|&id| last_use[id] = index);
        }
        outputs.iter().for_each(|&(id, _)| last_use[id] = usize::MAX);
        Graph { input, steps, outputs, shapes, last_use }
    }

    /// Whether the network takes `input` and its results begin with `outputs`.
    pub(super) fn maps(&self, input: Shape, outputs: &[Shape]) -> bool {
        self.input.1 == input && self.outputs.iter().map(|output| &output.1).take(outputs.len()).eq(outputs)
    }

    /// Runs on rayon's threads. `input` must come from `pool`, which would otherwise grow with every run.
    pub(super) fn run(&self, input: Vec<f32>, pool: &BufferPool) -> Result<Vec<Vec<f32>>> {
        let mut tensors = vec![Vec::new(); self.shapes.len()];
        tensors[self.input.0] = input;
        // Entering the thread pool once saves a hand-over between threads at every step.
        rayon::scope(|_| {
            for (index, step) in self.steps.iter().enumerate() {
                tensors[step.output] = self.apply(index, &mut tensors, pool)?;
                for &id in step.inputs.iter().filter(|&&id| self.last_use[id] == index) {
                    recycle(std::mem::take(&mut tensors[id]), pool);
                }
            }
            anyhow::Ok(())
        })?;
        let outputs = self.outputs.iter().map(|&(id, _)| tensors[id].clone()).collect();
        tensors.into_iter().for_each(|tensor| recycle(tensor, pool));
        Ok(outputs)
    }

    fn apply(&self, index: usize, tensors: &mut [Vec<f32>], pool: &BufferPool) -> Result<Vec<f32>> {
        let Step { operation, inputs, shape, .. } = &self.steps[index];
        let (first, from) = (inputs[0], self.shapes[inputs[0]]);
        // The first input, to be changed in place.
        let own = |tensors: &mut [Vec<f32>]| {
            if self.last_use[first] == index && inputs.get(1) != Some(&first) {
                return std::mem::take(&mut tensors[first]);
            }
            filled(pool, from.len(), tensors[first].iter().copied())
        };
        let input = view(from.batch(), &tensors[first])?.try_into()?;
        Ok(match operation {
            Operation::Convolve(filters) => convolve(filters, &tensors[first], from, 1, pool)?,
            Operation::Depthwise(filters) => depthwise::convolve(filters, &tensors[first], from, pool),
            Operation::Add => {
                let mut sum = own(tensors);
                sum.iter_mut().zip(&tensors[inputs[1]]).for_each(|(sum, value)| *sum += value);
                sum
            }
            Operation::Prelu(slopes) => {
                let mut values = own(tensors);
                dispatch!(Level::new(), _ => for (channel, &slope) in values.chunks_exact_mut(from.area()).zip(slopes) {
                    channel.iter_mut().for_each(|value| *value *= if *value < 0.0 { slope } else { 1.0 });
                });
                values
            }
            Operation::Logistic => filled(pool, shape.len(), tensors[first].iter().copied().map(logistic)),
            Operation::MaxPool => {
                ops::max_pool(pool, input, &[2, 2], &[2, 2], Padding::zero::<2>(), Default::default())?.into_data()
            }
            Operation::Mean => ops::global_average_pool(pool, input)?.into_data(),
            Operation::PadChannels => {
                let mut padded = filled(pool, shape.len(), tensors[first].iter().copied());
                padded.resize(shape.len(), 0.0);
                padded
            }
            Operation::Resize => {
                let sizes = shape.batch().map(|size| size as i32);
                let (target, centres) = (ResizeTarget::Sizes(sizes.as_slice().into()), CoordTransformMode::HalfPixel);
                ops::resize(pool, input, target, ResizeMode::Linear, centres, NearestMode::default())?.into_data()
            }
            Operation::List => {
                let value = |nth: usize| tensors[first][nth % from.channels * from.area() + nth / from.channels];
                let fields = (0..shape.channels).flat_map(|field| (field..shape.len()).step_by(shape.channels));
                filled(pool, shape.len(), fields.map(value))
            }
            Operation::Append => {
                let [head, tail] = [first, inputs[1]].map(|id| tensors[id].chunks(self.shapes[id].width));
                filled(pool, shape.len(), head.zip(tail).flat_map(|(head, tail)| head.iter().chain(tail).copied()))
            }
        })
    }
}

/// `rten`'s convolution, with the channels in `groups` that do not mix.
pub(super) fn convolve(
    filters: &Filters,
    input: &[f32],
    from: Shape,
    groups: usize,
    pool: &BufferPool,
) -> Result<Vec<f32>> {
    let Filters { ref weights, ref biases, side, stride, .. } = *filters;
    let input = view(from.batch(), input)?.try_into()?;
    let weights = view([biases.len(), from.channels / groups, side, side], weights)?.try_into()?;
    let output = ops::conv::<f32, f32, f32>(pool, input, weights, None, Padding::Same, groups, &[stride; 2], &[1; 2])?;
    let mut output = output.into_data();
    // Here, because `rten` adds biases a value at a time.
    let (area, (low, high)) = (from.strided(stride).area(), filters.bounds());
    dispatch!(Level::new(), _ => for (channel, bias) in output.chunks_exact_mut(area).zip(biases) {
        channel.iter_mut().for_each(|value| *value = (*value + bias).clamp(low, high));
    });
    Ok(output)
}

pub(super) fn logistic(value: f32) -> f32 {
    1.0 / (1.0 + (-value).exp())
}

fn view(shape: [usize; 4], values: &[f32]) -> Result<ValueView<'_>> {
    ValueView::from_shape(shape, values).map_err(|error| anyhow!("{error}"))
}

fn filled(pool: &BufferPool, capacity: usize, values: impl Iterator<Item = f32>) -> Vec<f32> {
    let mut buffer = pool.alloc(capacity);
    buffer.extend(values);
    buffer
}

fn recycle(buffer: Vec<f32>, pool: &BufferPool) {
    if buffer.capacity() > 0 {
        pool.add(buffer);
    }
}
