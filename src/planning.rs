//! Keeps many paths true to a changing map: which are solved, in what order, and how many a frame.

mod budget;
mod cuts;
mod queue;
mod record;
mod setbacks;
mod watch;

pub use budget::Budget;
pub use cuts::{find_cuts, shares};
pub use queue::{Cause, Gist, Queue, Report, Ticket};
pub use record::{Labor, Question, Record, Stamp, Style};
pub use watch::{WatchKey, Watchlist};
