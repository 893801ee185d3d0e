//! Families of formulas in conjunctive normal form, of any size.

use std::fmt::Write;

type Lit = i32;
/// The lowest bit comes first.
type Word = Vec<Lit>;

#[derive(Default)]
pub struct Cnf {
    variables: i32,
    clauses: Vec<Vec<Lit>>,
}

impl Cnf {
    pub fn dimacs(&self) -> String {
        let mut text = format!("p cnf {} {}\n", self.variables, self.clauses.len());
        for clause in &self.clauses {
            clause.iter().for_each(|lit| _ = write!(text, "{lit} "));
            text += "0\n";
        }
        text
    }
}

/// Uniform random 3-SAT at 4.26 clauses to a variable, where about half are satisfiable.
pub fn random(variables: i32, seed: u64) -> Cnf {
    let mut random = fastrand::Rng::with_seed(seed);
    let clause = |_| {
        let chosen = random.choose_multiple(1..=variables, 3);
        chosen.into_iter().map(|it| if random.bool() { it } else { -it }).collect()
    };
    Cnf { variables, clauses: (0..variables * 426 / 100).map(clause).collect() }
}

/// The laws of the quasigroup problems, in their usual numbering.
#[derive(Clone, Copy)]
pub enum Law {
    /// ((ba)b)b = a
    Qg5,
    /// (ba)b = a(ba)
    Qg7,
}

/// Is there an idempotent quasigroup of this order that obeys the law?
pub fn quasigroup(law: Law, order: i32) -> Cnf {
    let is = |a: i32, b: i32, product: i32| (a * order + b) * order + product + 1;
    let pairs = || (0..order).flat_map(|a| (0..order).map(move |b| (a, b)));
    let mut clauses: Vec<_> = (0..order).map(|a| vec![is(a, a, a)]).collect();
    for (a, b) in pairs() {
        // The usual cut of isomorphic tables, by their last column.
        if b + 1 < a {
            clauses.push(vec![-is(a, order - 1, b)]);
        }
        let lines: [&dyn Fn(i32) -> Lit; 3] =
            [&|x| is(a, b, x), &|x| is(a, x, b), &|x| is(x, a, b)];
        for line in lines {
            clauses.push((0..order).map(line).collect());
            clauses.extend(pairs().filter(|(x, y)| x < y).map(|(x, y)| vec![-line(x), -line(y)]));
        }
        for (x, y) in pairs() {
            let cells = match law {
                Law::Qg5 => [is(b, a, x), is(x, b, y), is(y, b, a)],
                Law::Qg7 => [is(b, a, x), is(x, b, y), is(a, x, y)],
            };
            clauses.push(vec![-cells[0], -cells[1], cells[2]]);
        }
    }
    Cnf { variables: order.pow(3), clauses }
}

/// Tseitin's encoding, with constants folded.
struct Gates(Cnf);

const TRUE: Lit = 1;
const FALSE: Lit = -TRUE;

impl Gates {
    fn new() -> Self {
        Self(Cnf { variables: 1, clauses: vec![vec![TRUE]] })
    }

    fn input(&mut self) -> Lit {
        self.0.variables += 1;
        self.0.variables
    }

    fn word(&mut self, bits: usize) -> Word {
        (0..bits).map(|_| self.input()).collect()
    }

    fn and(&mut self, a: Lit, b: Lit) -> Lit {
        match (a, b) {
            (FALSE, _) | (_, FALSE) => FALSE,
            (TRUE, other) | (other, TRUE) => other,
            _ => {
                let out = self.input();
                self.0.clauses.extend([vec![-out, a], vec![-out, b], vec![out, -a, -b]]);
                out
            }
        }
    }

    fn or(&mut self, a: Lit, b: Lit) -> Lit {
        -self.and(-a, -b)
    }

    fn ite(&mut self, test: Lit, yes: Lit, no: Lit) -> Lit {
        match (test, yes, no) {
            (TRUE, ..) => yes,
            (FALSE, ..) => no,
            _ if yes == no => yes,
            (_, TRUE | FALSE, _) => yes * self.or(test, yes * no),
            (_, _, TRUE | FALSE) => no * self.or(-test, yes * no),
            _ => {
                let out = self.input();
                for (test, value) in [(test, yes), (-test, no)] {
                    self.0.clauses.extend([vec![-test, -value, out], vec![-test, value, -out]]);
                }
                out
            }
        }
    }

    fn xor(&mut self, a: Lit, b: Lit) -> Lit {
        self.ite(a, -b, b)
    }

    fn choose(&mut self, test: Lit, yes: &[Lit], no: &[Lit]) -> Word {
        yes.iter().zip(no).map(|(&yes, &no)| self.ite(test, yes, no)).collect()
    }

    fn differ(&mut self, a: &[Lit], b: &[Lit]) -> Lit {
        a.iter().zip(b).fold(FALSE, |any, (&a, &b)| {
            let bit = self.xor(a, b);
            self.or(any, bit)
        })
    }

    /// The sum and the carry.
    fn full_adder(&mut self, a: Lit, b: Lit, carry: Lit) -> (Lit, Lit) {
        let half = self.xor(a, b);
        let (both, passed) = (self.and(a, b), self.and(half, carry));
        (self.xor(half, carry), self.or(both, passed))
    }

    fn add(&mut self, a: &[Lit], b: &[Lit], mut carry: Lit) -> Word {
        let bit = |(&a, &b)| {
            let sum;
            (sum, carry) = self.full_adder(a, b, carry);
            sum
        };
        a.iter().zip(b).map(bit).collect()
    }

    fn read(&mut self, cells: &[Word], address: &[Lit]) -> Word {
        let Some((&top, rest)) = address.split_last() else { return cells[0].clone() };
        let (low, high) = cells.split_at(cells.len() / 2);
        let (low, high) = (self.read(low, rest), self.read(high, rest));
        self.choose(top, &high, &low)
    }

    fn write(&mut self, cells: &mut [Word], enable: Lit, address: &[Lit], value: &[Lit]) {
        for (index, cell) in cells.iter_mut().enumerate() {
            let elsewhere = self.differ(address, &constant(index, address.len()));
            let here = self.and(enable, -elsewhere);
            *cell = self.choose(here, value, cell);
        }
    }

    /// The low `bits` of a product, row by row.
    fn array_product(&mut self, a: &[Lit], b: &[Lit], bits: usize) -> Word {
        b.iter().enumerate().fold(constant(0, bits), |sum, (shift, &b)| {
            let mut row = constant(0, shift);
            row.extend(a.iter().take(bits - shift).map(|&a| self.and(a, b)));
            row.resize(bits, FALSE);
            self.add(&sum, &row, FALSE)
        })
    }

    /// The same, by a tree of adders for each column.
    fn tree_product(&mut self, a: &[Lit], b: &[Lit], bits: usize) -> Word {
        let mut carries = Vec::new();
        let column = |place: usize| {
            let terms =
                a.iter().enumerate().filter_map(|(i, a)| Some((a, b.get(place.checked_sub(i)?)?)));
            let mut column: Word = terms.map(|(&a, &b)| self.and(a, b)).collect();
            column.append(&mut carries);
            while column.len() > 1 {
                let third = if column.len() > 2 { column.remove(2) } else { FALSE };
                let (sum, carry) = self.full_adder(column.remove(0), column.remove(0), third);
                column.push(sum);
                carries.push(carry);
            }
            column.pop().unwrap_or(FALSE)
        };
        (0..bits).map(column).collect()
    }

    fn ask_for_any(mut self, faults: Vec<Lit>) -> Cnf {
        self.0.clauses.push(faults);
        self.0
    }
}

fn constant(value: usize, bits: usize) -> Word {
    (0..bits).map(|bit| if value >> bit & 1 == 1 { TRUE } else { FALSE }).collect()
}

/// Do the low words of `a * b` and `b * a` differ, in an array multiplier?
pub fn commuted_multipliers(bits: usize) -> Cnf {
    let mut gates = Gates::new();
    let (a, b) = (gates.word(bits), gates.word(bits));
    let (one, other) = (gates.array_product(&a, &b, bits), gates.array_product(&b, &a, bits));
    let fault = gates.differ(&one, &other);
    gates.ask_for_any(vec![fault])
}

/// Do an array multiplier and a tree multiplier differ?
pub fn unlike_multipliers(bits: usize) -> Cnf {
    let mut gates = Gates::new();
    let (a, b) = (gates.word(bits), gates.word(bits));
    let (one, other) =
        (gates.array_product(&a, &b, 2 * bits), gates.tree_product(&a, &b, 2 * bits));
    let fault = gates.differ(&one, &other);
    gates.ask_for_any(vec![fault])
}

/// Within so many steps, do two queues of eight bytes differ? One is a ring, and the other shifts.
pub fn queues(steps: usize) -> Cnf {
    let mut gates = Gates::new();
    let (mut ring, mut line) = (vec![constant(0, 8); 8], vec![constant(0, 8); 8]);
    let (mut head, mut tail, mut length) = (constant(0, 3), constant(0, 3), constant(0, 4));
    let step = |_| {
        let (wants_push, wants_pop, byte) = (gates.input(), gates.input(), gates.word(8));
        let has_any = gates.differ(&length, &constant(0, 4));
        let (push, pop) = (gates.and(wants_push, -length[3]), gates.and(wants_pop, has_any));
        let front = gates.read(&ring, &head);
        let differ = gates.differ(&front, &line[0]);
        gates.write(&mut ring, push, &tail, &byte);
        gates.write(&mut line, push, &length[..3], &byte);
        for place in 1..line.len() {
            line[place - 1] = gates.choose(pop, &line[place], &line[place - 1]);
        }
        head = gates.add(&head, &constant(0, 3), pop);
        tail = gates.add(&tail, &constant(0, 3), push);
        length = gates.add(&length, &[pop; 4], push);
        gates.and(has_any, differ)
    };
    let faults = (0..steps).map(step).collect();
    gates.ask_for_any(faults)
}

/// Within so many instructions, does a processor that writes its results back a step late, and
/// forwards them, differ from one that writes at once? Each has four registers of a byte.
pub fn pipeline(steps: usize) -> Cnf {
    let mut gates = Gates::new();
    let mut prompt: Vec<_> = (0..4).map(|_| gates.word(8)).collect();
    let mut late = prompt.clone();
    let (mut pending, mut pending_target, mut pending_value) =
        (FALSE, constant(0, 2), constant(0, 8));
    let step = |_| {
        let (adds, target, sources) =
            (gates.input(), gates.word(2), [gates.word(2), gates.word(2)]);
        let plain = sources.each_ref().map(|source| gates.read(&prompt, source));
        let forwarded = sources.each_ref().map(|source| {
            let (stale, elsewhere) =
                (gates.read(&late, source), gates.differ(source, &pending_target));
            let hazard = gates.and(pending, -elsewhere);
            gates.choose(hazard, &pending_value, &stale)
        });
        let [expected, found] = [plain, forwarded].map(|[a, b]| {
            let nand: Word = a.iter().zip(&b).map(|(&a, &b)| -gates.and(a, b)).collect();
            let sum = gates.add(&a, &b, FALSE);
            gates.choose(adds, &sum, &nand)
        });
        gates.write(&mut prompt, TRUE, &target, &expected);
        gates.write(&mut late, pending, &pending_target, &pending_value);
        (pending, pending_target, pending_value) = (TRUE, target, found);
        gates.differ(&expected, &pending_value)
    };
    let faults = (0..steps).map(step).collect();
    gates.ask_for_any(faults)
}
