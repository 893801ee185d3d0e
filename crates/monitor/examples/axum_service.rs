//! A web service is checked through the `tracing` that it has anyway. No handler knows of the
//! monitor.
//!
//! Requests run at once on two threads, and the id in each one's span tells their events apart.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use axum::body::Body;
use axum::extract::{Path, Request};
use axum::middleware::{self, Next};
use axum::{Router, routing::post};
use everyrun_monitor::{Monitor, Outcome, Verdict};
use tower::ServiceExt;
use tracing::instrument::WithSubscriber;
use tracing::{Dispatch, Instrument, info, info_span};
use tracing_subscriber::layer::SubscriberExt;

const SPEC: &str = r#"
# Unlike `once`, this lets the monitor forget a request that is over.
let stock_is_checked(r) = not request.close(request_id: r) since "stock checked"(request_id: r)

property checked: forall r: always ("card charged"(request_id: r) -> stock_is_checked(r))
property answered: forall r:
    always (request.open(request_id: r) -> eventually within 30s "reply sent"(request_id: r))
"#;

async fn order(Path(item): Path<String>) {
    // The bug: gift cards were added later, and skip a step.
    if item != "gift-card" {
        info!(%item, "stock checked");
    }
    tokio::task::yield_now().await;
    info!(%item, "card charged");
}

async fn with_request_id(request: Request, next: Next) -> axum::response::Response {
    static NEXT_ID: AtomicU64 = AtomicU64::new(1);
    let span = info_span!("request", request_id = NEXT_ID.fetch_add(1, Relaxed));
    let reply = next.run(request).instrument(span.clone()).await;
    info!(parent: &span, status = reply.status().as_u16(), "reply sent");
    reply
}

/// Sends the service an order for each item, in this process.
#[tokio::main(worker_threads = 2)]
async fn shop(items: &[&str]) -> Outcome {
    let monitor = Monitor::new();
    monitor.install_spec("shop.spec", SPEC).expect("the spec is well formed");
    let tracing = Dispatch::new(tracing_subscriber::registry().with(monitor.layer()));

    let service = Router::new().route("/order/{item}", post(order));
    let service = service.layer(middleware::from_fn(with_request_id));
    let mut requests = tokio::task::JoinSet::new();
    for item in items {
        let request = Request::post(format!("/order/{item}")).body(Body::empty());
        let reply = service.clone().oneshot(request.expect("the path is well formed"));
        requests.spawn(reply.with_subscriber(tracing.clone()));
    }
    requests.join_all().await;
    monitor.try_finish().unwrap_or_else(|failure| failure.outcome().clone())
}

fn main() {
    assert_eq!(shop(&["book", "lamp", "kettle"]).verdict(), Verdict::Holds);
    for property in shop(&["book", "gift-card", "lamp"]).properties {
        println!("{} {}: {}", property.name, property.verdict.name(), property.reason);
    }
}

#[test]
fn only_the_request_that_skips_a_step_is_reported() {
    assert_eq!(shop(&["book"; 50]).verdict(), Verdict::Holds);

    let outcome = shop(&["book", "book", "gift-card", "book", "book"]);
    let [checked, answered] = &outcome.properties[..] else { panic!("{outcome:?}") };
    assert_eq!(answered.verdict, Verdict::Holds);
    let [violation] = &checked.monitored.as_ref().unwrap().violations[..] else {
        panic!("{checked:?}")
    };
    let id = violation.binding.get("r").unwrap();
    let charge = &violation.related.last().unwrap().text;
    assert!(charge.contains(&format!("request_id: {id},")) && charge.contains("gift-card"));
}
