//! Markdown tables, and the ratios in them.

pub struct Table {
    title: &'static str,
    header: &'static [&'static str],
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(title: &'static str, header: &'static [&'static str]) -> Self {
        Self { title, header, rows: Vec::new() }
    }

    pub fn push(&mut self, row: Vec<String>) {
        assert_eq!(row.len(), self.header.len(), "a row of {:?} does not fit", self.title);
        self.rows.push(row);
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Prints the table, unless it has no rows.
    pub fn print(&self) {
        if self.is_empty() {
            return;
        }
        println!("\n## {}\n\n| {} |", self.title, self.header.join(" | "));
        println!("|{}", " --- |".repeat(self.header.len()));
        for row in &self.rows {
            println!("| {} |", row.join(" | "));
        }
    }
}

/// One column of ratios, each SPIN's cost over ours, so that more is better.
#[derive(Default)]
pub struct Ratios(Vec<f64>);

impl Ratios {
    /// Records a ratio, and gives its cell.
    pub fn add(&mut self, spin: f64, everyrun: f64) -> String {
        self.0.push(spin / everyrun);
        times(spin / everyrun)
    }

    /// The geometric mean and the minimum, if there are any ratios.
    pub fn summary(&self) -> Option<String> {
        let minimum = self.0.iter().copied().reduce(f64::min)?;
        let mean = (self.0.iter().map(|ratio| ratio.ln()).sum::<f64>() / self.0.len() as f64).exp();
        Some(format!("geometric mean {}, minimum {}", times(mean), times(minimum)))
    }
}

pub fn times(ratio: f64) -> String {
    format!("{ratio:.2}×")
}

#[cfg(test)]
mod tests {
    #[test]
    fn summarises_ratios() {
        let mut ratios = super::Ratios::default();
        assert_eq!(ratios.summary(), None);
        assert_eq!(ratios.add(16.0, 2.0), "8.00×");
        ratios.add(2.0, 1.0);
        assert_eq!(ratios.summary().unwrap(), "geometric mean 4.00×, minimum 2.00×");
    }
}
