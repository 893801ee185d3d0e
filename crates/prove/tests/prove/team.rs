//! Races across workers, over the real cluster crate on loopback.

use everyrun_circuit_gen::{Graph, Sample, seeds};
use everyrun_cluster::{Cluster, Key, Listener};
use everyrun_core::Budget;
use everyrun_prove::{Engine, Means, Prover};

use crate::decided;

#[test]
fn workers_decide_as_exhaustive_search_does() {
    let key = Key::generate();
    let start = |threads| {
        let listener = Listener::bind("127.0.0.1:0", key.clone()).unwrap();
        let address = listener.address().to_string();
        let job = move |peers: &Cluster| {
            _ = Means { budget: &Budget::default(), threads, peers: Some(peers) }.serve()
        };
        std::thread::spawn(move || listener.serve(job, |_| {}));
        address
    };
    let (cluster, _) = Cluster::connect(&[1, 1, 2].map(start), &key).unwrap();
    let means = Means { budget: &Budget::default(), threads: 1, peers: Some(&cluster) };
    for seed in seeds(100) {
        let mut sample = Sample::new(seed);
        let bad = sample.rare();
        let run = decided(Prover::new(means, Engine::Auto).reach(&sample.circuit, bad, &mut 0));
        assert_eq!(
            run.is_some(),
            Graph::new(&sample.circuit).distance(bad).is_some(),
            "seed {seed}"
        );
    }
    means.dismiss();
}
