//! Families of circuits. The first have one bad state each, and the last have many states to count.

use everyrun_circuit::words::{self, Sign};
use everyrun_circuit::{Circuit, Lit};

pub type Design = (Circuit, Lit);

/// A word of latches, which are made together.
struct Register {
    first: usize,
    bits: Vec<Lit>,
}

impl Register {
    fn new(circuit: &mut Circuit, width: usize, reset: u64) -> Self {
        let first = circuit.latches.len();
        let resets = words::constant(reset, width);
        Self { first, bits: resets.iter().map(|it| circuit.latch(it.constant()).1).collect() }
    }

    /// In frames where `enable` holds, this overrides what was set before.
    fn set(&self, circuit: &mut Circuit, enable: Lit, value: &[Lit]) {
        for (latch, &bit) in circuit.latches[self.first..][..self.bits.len()].iter_mut().zip(value)
        {
            latch.next = circuit.aig.ite(enable, bit, latch.next);
        }
    }

    fn add(&self, circuit: &mut Circuit, enable: Lit, amount: u64) {
        let sum =
            words::add(&mut circuit.aig, &self.bits, &words::constant(amount, self.bits.len()));
        self.set(circuit, enable, &sum);
    }
}

fn inputs(circuit: &mut Circuit, width: usize) -> Vec<Lit> {
    (0..width).map(|_| circuit.input()).collect()
}

fn is(circuit: &mut Circuit, word: &[Lit], value: usize) -> Lit {
    words::equal(&mut circuit.aig, word, &words::constant(value as u64, word.len()))
}

fn width_for(values: usize) -> usize {
    values.next_power_of_two().ilog2().max(1) as usize
}

/// A ring buffer and a shift register of `2^log` words, which never give different words.
pub fn queues(log: usize, width: usize) -> Design {
    let c = &mut Circuit::default();
    let (push, pop, data) = (c.input(), c.input(), inputs(c, width));
    let [ring, line] = [(); 2].map(|()| Register::new(c, width << log, 0));
    let [head, tail, count] = [log, log, log + 1].map(|width| Register::new(c, width, 0));
    let (is_empty, is_full) = (is(c, &count.bits, 0), is(c, &count.bits, 1 << log));
    let (push, pop) = (c.aig.and(push, !is_full), c.aig.all([pop, !push, !is_empty]));
    for (queue, place) in [(&ring, &tail.bits[..]), (&line, &count.bits[..log])] {
        let mut cells = queue.bits.clone();
        words::write(&mut c.aig, &mut cells, place, &data, push);
        queue.set(c, Lit::TRUE, &cells);
    }
    line.set(c, pop, &line.bits[width..]);
    [(&tail, push, 1), (&count, push, 1), (&head, pop, 1), (&count, pop, !0)]
        .iter()
        .for_each(|it| it.0.add(c, it.1, it.2));
    let front = words::read(&mut c.aig, &ring.bits, &head.bits);
    let agree = words::equal(&mut c.aig, &front, &line.bits[..width]);
    let bad = c.aig.and(!agree, !is_empty);
    (c.clone(), bad)
}

/// Peterson's filter lock, which never lets two processes in.
pub fn filter(processes: usize) -> Design {
    let (c, width) = (&mut Circuit::default(), width_for(processes + 1));
    let turn = inputs(c, width);
    let [levels, victims] =
        [(); 2].map(|()| (0..processes).map(|_| Register::new(c, width, 0)).collect::<Vec<_>>());
    let (mut one, mut two) = (Lit::FALSE, Lit::FALSE);
    for (me, level) in levels.iter().enumerate() {
        let (is_waiting, moves) = (Register::new(c, 1, 0), is(c, &turn, me));
        let (waits, is_idle, is_inside) =
            (is_waiting.bits[0], is(c, &level.bits, 0), is(c, &level.bits, processes));
        let others = levels.iter().enumerate().filter(|it| it.0 != me);
        let below: Vec<_> = others
            .map(|it| words::less(&mut c.aig, &it.1.bits, &level.bits, Sign::Unsigned))
            .collect();
        let (mut may_pass, announces) =
            (c.aig.all(below), c.aig.all([moves, !waits, !is_idle, !is_inside]));
        for (number, victim) in victims.iter().enumerate().skip(1) {
            let (is_here, is_victim) = (is(c, &level.bits, number), is(c, &victim.bits, me));
            let [is_freed, writes] = [!is_victim, announces].map(|it| c.aig.and(is_here, it));
            may_pass = c.aig.or(may_pass, is_freed);
            victim.set(c, writes, &words::constant(me as u64, width));
        }
        let (passes, [starts, leaves]) = (
            c.aig.all([moves, waits, may_pass]),
            [is_idle, is_inside].map(|it| c.aig.and(moves, it)),
        );
        [passes, starts].into_iter().for_each(|enable| level.add(c, enable, 1));
        level.set(c, leaves, &words::constant(0, width));
        [(announces, Lit::TRUE), (passes, Lit::FALSE)]
            .iter()
            .for_each(|it| is_waiting.set(c, it.0, &[it.1]));
        let second = c.aig.and(one, is_inside);
        (one, two) = (c.aig.or(one, is_inside), c.aig.or(two, second));
    }
    (c.clone(), two)
}

/// The towers of Hanoi. It is bad to have moved the tower, which takes `2^discs` frames.
pub fn hanoi(discs: usize) -> Design {
    let c = &mut Circuit::default();
    let [from, to] = [(); 2].map(|()| inputs(c, 2));
    let (mut is_free, mut moved) = (!is(c, &to, 3), Vec::new());
    for _ in 0..discs {
        let peg = Register::new(c, 2, 0);
        let [is_on_from, is_on_to] = [&from, &to].map(|it| words::equal(&mut c.aig, &peg.bits, it));
        let moves = c.aig.and(is_free, is_on_from);
        peg.set(c, moves, &to);
        is_free = c.aig.all([is_free, !is_on_from, !is_on_to]);
        moved.push(is(c, &peg.bits, 2));
    }
    let bad = c.aig.all(moved);
    (c.clone(), bad)
}

/// A multiplier that shifts and adds, whose result is never other than a combinational one's.
pub fn multiplier(width: usize) -> Design {
    let c = &mut Circuit::default();
    let (start, a, b) = (c.input(), inputs(c, width), inputs(c, width));
    let [left, right, sum, wanted] = [(); 4].map(|()| Register::new(c, width, 0));
    let (total, product) =
        (words::add(&mut c.aig, &sum.bits, &left.bits), words::mul(&mut c.aig, &a, &b));
    sum.set(c, right.bits[0], &total);
    left.set(c, Lit::TRUE, &[&[Lit::FALSE], &left.bits[..]].concat());
    right.set(c, Lit::TRUE, &[&right.bits[1..], &[Lit::FALSE]].concat());
    [(&left, a), (&right, b), (&sum, words::constant(0, width)), (&wanted, product)]
        .iter()
        .for_each(|it| it.0.set(c, start, &it.1));
    let (is_done, is_right) =
        (is(c, &right.bits, 0), words::equal(&mut c.aig, &sum.bits, &wanted.bits));
    let bad = c.aig.and(is_done, !is_right);
    (c.clone(), bad)
}

/// Cells that hold their own numbers at first, and an input that makes two neighbours change places.
pub fn permutations(cells: usize) -> Circuit {
    let mut c = Circuit::default();
    let choice = inputs(&mut c, width_for(cells - 1));
    let cells: Vec<_> =
        (0..cells).map(|it| Register::new(&mut c, width_for(cells), it as u64)).collect();
    for (number, (a, b)) in cells.iter().zip(&cells[1..]).enumerate() {
        let happens = is(&mut c, &choice, number);
        a.set(&mut c, happens, &b.bits);
        b.set(&mut c, happens, &a.bits);
    }
    c
}

/// Queens are placed row by row, where none attacks them. Columns count from 1, and rows move up as they fill.
pub fn queens(size: usize) -> Circuit {
    let (mut c, width) = (Circuit::default(), width_for(2 * size + 1));
    let column = inputs(&mut c, width);
    let rows: Vec<_> = (0..size).map(|_| Register::new(&mut c, width, 0)).collect();
    let is_on_board =
        words::less(&mut c.aig, &column, &words::constant(size as u64 + 1, width), Sign::Unsigned);
    let mut conditions =
        vec![is_on_board, !is(&mut c, &column, 0), is(&mut c, &rows[size - 1].bits, 0)];
    for (row, distance) in rows.iter().zip(1_u64..) {
        let is_empty = is(&mut c, &row.bits, 0);
        for offset in [0, distance, distance.wrapping_neg()] {
            let seen = words::add(&mut c.aig, &column, &words::constant(offset, width));
            let attacks = words::equal(&mut c.aig, &seen, &row.bits);
            conditions.push(c.aig.or(is_empty, !attacks));
        }
    }
    let places = c.aig.all(conditions);
    rows.iter()
        .zip([&column].into_iter().chain(rows.iter().map(|it| &it.bits)))
        .for_each(|(row, new)| row.set(&mut c, places, new));
    c
}

/// Any two factors with their product, of which one comes in bit by bit.
pub fn products(width: usize) -> Circuit {
    let mut c = Circuit::default();
    let (bit, fixed) = (c.input(), (0..width).map(|_| c.latch(None).1).collect::<Vec<_>>());
    let [factor, product] = [width, 2 * width].map(|it| Register::new(&mut c, it, 0));
    let term = words::ite(
        &mut c.aig,
        bit,
        &words::resize(&fixed, 2 * width, Sign::Unsigned),
        &words::constant(0, 2 * width),
    );
    let sum =
        words::add(&mut c.aig, &[&[Lit::FALSE], &product.bits[..2 * width - 1]].concat(), &term);
    factor.set(&mut c, !factor.bits[width - 1], &[&[bit], &factor.bits[..]].concat());
    product.set(&mut c, !factor.bits[width - 1], &sum);
    c
}

/// A word that takes in a bit in each of so many `frames`, and mixes it in as a hash function would.
pub fn hashes(width: usize, frames: usize) -> Circuit {
    let mut c = Circuit::default();
    let (bit, time, word) = (
        c.input(),
        Register::new(&mut c, width_for(frames + 1), 0),
        Register::new(&mut c, width, 1),
    );
    let at = |index: usize| word.bits.get(index.wrapping_sub(2)).copied().unwrap_or(bit);
    let mut rule = |index| {
        let either = c.aig.or(at(index + 1), at(index + 2));
        let mixed = c.aig.xor(at(index), either);
        c.aig.xor(mixed, if index % 3 == 0 { bit } else { Lit::FALSE })
    };
    let mixed: Vec<_> = (0..width).map(&mut rule).collect();
    let goes_on = !is(&mut c, &time.bits, frames);
    time.add(&mut c, goes_on, 1);
    word.set(&mut c, goes_on, &mixed);
    c
}
