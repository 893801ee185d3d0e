//! Every algorithm against brute force on the whole lattice.

mod naive;
mod random;
mod theory;

use everyrun_core::{Budget, Property, Verdict};
use everyrun_events::{Order, Position, Run};
use everyrun_trace::{Query, Settings, check};

/// A run of processes `P`, `Q` and so on, each with a value `x` that its events set.
#[derive(Clone, Debug)]
struct Sketch {
    /// By process: the value before each event, and after the last.
    values: Vec<Vec<i32>>,
    /// Each from a process's event to another's, with events counted from 1.
    messages: Vec<[(usize, usize); 2]>,
}

const NAMES: [&str; 5] = ["P", "Q", "R", "S", "T"];

impl Sketch {
    /// A field starts at zero, so it holds the difference from the first value.
    fn run(&self) -> Run {
        let id = |(process, event): (usize, usize)| {
            (self.values[..process].iter().map(|it| it.len() - 1).sum::<usize>() + event - 1) as u32
        };
        let messages: Vec<_> =
            self.messages.iter().map(|&[send, receive]| (id(send), id(receive))).collect();
        let order =
            Order::new(self.values.iter().map(|it| it.len() as u32 - 1), &messages).unwrap();
        let mut run = Run {
            processes: NAMES[..self.values.len()].iter().map(|&it| it.to_owned()).collect(),
            owners: (0..self.values.len()).collect(),
            positions: vec![Position { source: 0, line: 1 }; order.len()],
            order,
            messages,
            ..Run::default()
        };
        for difference in
            self.values.iter().flat_map(|values| values[1..].iter().map(|it| it - values[0]))
        {
            let code = run.events.add(&difference.to_string());
            run.events.codes.push(code);
        }
        run.fields.insert("x".to_owned(), run.events.clone());
        run
    }

    /// The term for a process's value.
    fn x(&self, process: usize) -> String {
        format!("(value(\"{}\", x) + {})", NAMES[process], self.values[process][0])
            .replace("+ -", "- ")
    }

    fn check(&self, formula: &str, reduce: bool) -> Property {
        let query = Query::parse("f", formula).unwrap_or_else(|error| panic!("{formula}: {error}"));
        let settings =
            Settings { files: &["run.log".to_owned()], reduce, budget: &Budget::default() };
        check(&query, &[self.run()], settings)
            .unwrap_or_else(|error| panic!("{formula}: {error}"))
            .property
    }

    fn holds(&self, formula: &str) -> bool {
        let [reduced, whole] = [true, false].map(|reduce| self.check(formula, reduce).verdict);
        assert_eq!(reduced, whole, "{formula} on {self:?}");
        reduced == Verdict::Holds
    }
}
