//! Local greedy similarity: one score for two prints, from the similarities of their cylinders.

use super::print::sigmoid;

/// mu_P and tau_P.
const PAIRS_SIGMOID: (f32, f32) = (20.0, 0.4);

/// The bounds on n_p, the number of cylinder pairs that make a score. Larger prints must show more.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pairs {
    pub(super) least: usize,
    pub(super) most: usize,
}

impl Pairs {
    pub(super) const PAPER: Pairs = Pairs { least: 4, most: 12 };

    /// Equation 7 of the gIoM paper, for the smaller print's number of cylinders.
    fn needed(self, cylinders: usize) -> usize {
        let share = sigmoid(cylinders as f32, PAIRS_SIGMOID.0, PAIRS_SIGMOID.1);
        self.least + (share * (self.most - self.least) as f32).round() as usize
    }
}

/// The mean of the n_p best pairs, each cylinder used once. A pair that is lacking counts as zero.
/// `table` has a row for each cylinder of one print, and `columns` values in a row.
pub(crate) fn similarity<T: Copy + Into<f32>>(table: &[T], columns: usize, pairs: Pairs) -> f32 {
    if table.is_empty() {
        return 0.0;
    }
    let rows: Vec<&[T]> = table.chunks_exact(columns).collect();
    let needed = pairs.needed(rows.len().min(columns));
    let mut free = vec![true; columns];
    let best_in = |row: &[T], free: &[bool]| {
        let open = row.iter().map(|&value| value.into()).enumerate().filter(|&(column, _)| free[column]);
        open.fold((0, 0.0), |best, next| if next.1 > best.1 { next } else { best })
    };
    let mut bests: Vec<(usize, f32)> = rows.iter().map(|row| best_in(row, &free)).collect();
    let mut total = 0.0;
    for _ in 0..needed {
        let top = (0..rows.len()).fold(0, |top, row| if bests[row].1 > bests[top].1 { row } else { top });
        let (column, value) = std::mem::take(&mut bests[top]);
        total += value;
        free[column] = false;
        for (best, row) in bests.iter_mut().zip(&rows).filter(|(best, _)| best.0 == column && best.1 > 0.0) {
            *best = best_in(row, &free);
        }
    }
    total / needed as f32
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_number_of_pairs_follows_the_paper() {
        assert_eq!([1, 14, 20, 24, 60].map(|cylinders| Pairs::PAPER.needed(cylinders)), [4, 5, 8, 11, 12]);
    }

    proptest! {
        #[test]
        fn it_equals_going_down_the_sorted_table(
            rows in 1..30usize,
            columns in 1..30usize,
            values in prop::collection::vec(0..40u16, 900),
        ) {
            let table = &values[..rows * columns];
            let mut cells: Vec<usize> = (0..table.len()).collect();
            cells.sort_by_key(|&cell| std::cmp::Reverse(table[cell]));
            let (needed, mut taken) = (Pairs::PAPER.needed(rows.min(columns)), Vec::<usize>::new());
            for cell in cells {
                let clashes = |other: &usize| other / columns == cell / columns || other % columns == cell % columns;
                if taken.len() < needed && !taken.iter().any(clashes) {
                    taken.push(cell);
                }
            }
            let total: f32 = taken.iter().map(|&cell| f32::from(table[cell])).sum();
            prop_assert_eq!(similarity(table, columns, Pairs::PAPER), total / needed as f32);
        }
    }
}
