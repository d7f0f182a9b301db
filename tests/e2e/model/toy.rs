//! Tiny networks with the inputs and outputs of the real ones, so that installing can be tested without those.

use std::io::{Cursor, Write};

use flatbuffers::{FlatBufferBuilder, TableFinishedWIPOffset, WIPOffset};
use zip::write::SimpleFileOptions;

const FULLY_CONNECTED: u8 = 9;
const RESHAPE: u8 = 22;
const MEAN: u8 = 40;

pub fn detector() -> Vec<u8> {
    network(192, &[[1, 2016, 18], [1, 2016, 1]], -1.0)
}

/// Every weight is `weight`, which tells one such network from another.
pub fn landmarks(weight: f32) -> Vec<u8> {
    network(224, &[[1, 1, 63], [1, 1, 1], [1, 1, 1]], weight)
}

pub fn bundle(weight: f32) -> Vec<u8> {
    archive(&[("hand_detector.tflite", &detector()), ("hand_landmarks_detector.tflite", &landmarks(weight))])
}

pub fn archive(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in members {
        archive.start_file(name, SimpleFileOptions::default()).unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// Takes the mean of each colour, and connects that to each output.
fn network(side: i32, outputs: &[[i32; 3]], weight: f32) -> Vec<u8> {
    let mut file = Writer::default();
    let input = file.tensor(&[1, side, side, 3], None);
    let mean = file.operator(MEAN, &[input], &[1, 3]);
    let outputs = outputs.iter().map(|shape| {
        let count = shape.iter().product();
        let (weights, biases) = (file.tensor(&[count, 3], Some(weight)), file.tensor(&[count], Some(weight)));
        let flat = file.operator(FULLY_CONNECTED, &[mean, weights, biases], &[1, count]);
        file.operator(RESHAPE, &[flat], shape)
    });
    let outputs: Vec<_> = outputs.collect();
    file.finish(input, &outputs)
}

type Table = WIPOffset<TableFinishedWIPOffset>;

#[derive(Default)]
struct Writer {
    builder: FlatBufferBuilder<'static>,
    buffers: Vec<Table>,
    tensors: Vec<Table>,
    codes: Vec<Table>,
    operators: Vec<Table>,
}

impl Writer {
    fn tensor(&mut self, shape: &[i32], filling: Option<f32>) -> i32 {
        let count = shape.iter().product::<i32>() as usize;
        let data = self.builder.create_vector(&filling.map_or(Vec::new(), |value| value.to_le_bytes().repeat(count)));
        let buffer = self.table(&[], &[(0, data.value())]);
        let shape = self.builder.create_vector(shape);
        let tensor = self.table(&[(2, self.buffers.len())], &[(0, shape.value())]);
        self.buffers.push(buffer);
        self.tensors.push(tensor);
        self.tensors.len() as i32 - 1
    }

    fn operator(&mut self, code: u8, inputs: &[i32], shape: &[i32]) -> i32 {
        let output = self.tensor(shape, None);
        let (inputs, outputs) = (self.builder.create_vector(inputs), self.builder.create_vector(&[output]));
        let operator = self.table(&[(0, self.codes.len())], &[(1, inputs.value()), (2, outputs.value())]);
        let code = self.table(&[(3, code.into())], &[]);
        self.operators.push(operator);
        self.codes.push(code);
        output
    }

    fn finish(mut self, input: i32, outputs: &[i32]) -> Vec<u8> {
        let [buffers, tensors, codes, operators] = [&self.buffers, &self.tensors, &self.codes, &self.operators]
            .map(|tables| self.builder.create_vector(tables).value());
        let [inputs, outputs] = [&[input], outputs].map(|ids| self.builder.create_vector(ids).value());
        let graph = self.table(&[], &[(0, tensors), (1, inputs), (2, outputs), (3, operators)]);
        let graphs = self.builder.create_vector(&[graph]).value();
        let model = self.table(&[], &[(1, codes), (2, graphs), (4, buffers)]);
        self.builder.finish(model, Some("TFL3"));
        self.builder.finished_data().to_vec()
    }

    /// Fields are given by their position in the schema.
    fn table(&mut self, numbers: &[(u16, usize)], vectors: &[(u16, u32)]) -> Table {
        let start = self.builder.start_table();
        for &(field, number) in numbers {
            self.builder.push_slot_always(4 + 2 * field, number as u32);
        }
        for &(field, vector) in vectors {
            self.builder.push_slot_always(4 + 2 * field, Table::new(vector));
        }
        self.builder.end_table(start)
    }
}
