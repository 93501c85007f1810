//! Prints figures beside their targets, and remembers the misses.

#[derive(Default)]
pub struct Verdicts {
    met: usize,
    missed: Vec<String>,
}

impl Verdicts {
    pub fn at_least(&mut self, what: &str, value: f64, target: f64) {
        self.record(what, value, format!("at least {target}"), value >= target);
    }

    pub fn at_most(&mut self, what: &str, value: f64, target: f64) {
        self.record(what, value, format!("at most {target}"), value <= target);
    }

    fn record(&mut self, what: &str, value: f64, target: String, met: bool) {
        let line = format!("{what:<66}{value:>9.2}  ({target})");
        println!("  {:<7}{line}", if met { "met" } else { "MISSED" });
        if met {
            self.met += 1;
        } else {
            self.missed.push(line);
        }
    }

    pub fn print_summary(&self) {
        println!(
            "{} of {} targets met",
            self.met,
            self.met + self.missed.len()
        );
        self.missed
            .iter()
            .for_each(|line| println!("  MISSED {line}"));
    }
}
