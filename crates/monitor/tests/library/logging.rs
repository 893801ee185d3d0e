//! The global logger, the global subscriber and standard error, each in a process of its own.

use std::process::Command;

use everyrun_monitor::{Monitor, Template};
use log::LevelFilter;
use tracing_subscriber::layer::SubscriberExt;

use crate::{reacting, shown};

/// Runs the current test again as a process that does `work`, and checks its standard error.
fn check_stderr(work: fn(), expected: &str) {
    if std::env::var_os("IS_CHILD").is_some() {
        return work();
    }
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.args([std::thread::current().name().unwrap(), "--exact", "--nocapture"]);
    let output = child.env("IS_CHILD", "1").output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), expected);
    assert!(output.status.success());
}

struct Logger;

impl log::Log for Logger {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        eprintln!("logged {} {}: {}", record.level(), record.target(), record.args());
    }

    fn flush(&self) {}
}

fn log_up_to(level: LevelFilter) {
    log::set_logger(&Logger).unwrap();
    log::set_max_level(level);
}

fn violate(monitor: &Monitor) {
    monitor.install("good", "always not bad").unwrap();
    monitor.emit("bad");
}

const ON_STDERR: &str = "everyrun: `good` fails at event 1\n       1  bad\n";

#[test]
fn with_no_logger_a_violation_goes_to_standard_error() {
    check_stderr(|| violate(&Monitor::new()), ON_STDERR);
}

#[test]
fn a_logger_gets_the_violation_unless_it_is_off_or_the_monitors_input() {
    let work = || {
        log_up_to(LevelFilter::Error);
        violate(&Monitor::new());
        let fed = Monitor::new();
        let _layer = fed.layer();
        violate(&fed);
        log::set_max_level(LevelFilter::Off);
        violate(&Monitor::new());
    };
    check_stderr(work, &format!("logged ERROR {}", ON_STDERR.repeat(3)));
}

/// Unlike a scoped subscriber, the global one is entered again.
#[test]
fn callbacks_and_templates_may_trace() {
    let work = || {
        let monitor = reacting(|_| tracing::error!("reacted"));
        let template = Template::for_tuples("bad", |[_], _| tracing::info!("noticed"));
        monitor.install_template("t", template).unwrap();
        let subscriber = tracing_subscriber::registry().with(monitor.layer());
        tracing::subscriber::set_global_default(subscriber).unwrap();
        tracing::info_span!("s").in_scope(|| tracing::info!("bad"));
        let names = monitor.trace().into_iter().filter_map(|it| it.events[0].name.clone());
        eprint!("{}", shown(names).join(" "));
    };
    check_stderr(work, "s.open bad reacted noticed s.close");
}
