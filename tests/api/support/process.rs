//! Runs a test in a process of its own, for what is global to one: the thread pool and the heap.

use std::env;
use std::process::Command;

const CHILD: &str = "NAVGRID_TEST_CHILD";

/// What [`run_child`] passed, if this process was started by it.
pub fn child_argument() -> Option<String> {
    env::var(CHILD).ok()
}

/// Runs the test of this name, and no other, in a new process. Returns what it printed.
pub fn run_child(test: &str, argument: &str) -> String {
    let output = Command::new(env::current_exe().unwrap())
        .args([test, "--exact", "--nocapture"])
        .env(CHILD, argument)
        .output()
        .unwrap();
    let [printed, errors] = [&output.stdout, &output.stderr].map(|b| String::from_utf8_lossy(b));
    assert!(printed.contains("ok. 1 passed"), "{printed}{errors}");
    printed.into_owned()
}

/// The number in an environment variable, if that is set.
pub fn number_from_env(name: &str) -> Option<u64> {
    let text = env::var(name).ok()?;
    Some(
        text.parse()
            .unwrap_or_else(|error| panic!("{name}: {error}")),
    )
}
