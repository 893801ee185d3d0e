use std::time::Instant;

use super::*;
use crate::piece::MAX_BYTES;

const SIZES: [usize; 7] = [0, 1, MAX_BYTES - 1, MAX_BYTES, MAX_BYTES + 1, 3_000_000, 100];

/// Differs in length and contents with each of its arguments.
fn parcel(round: usize, from: usize, to: usize) -> Vec<u8> {
    let length = SIZES[(round + 2 * from + to) % SIZES.len()];
    (0..length).map(|i| (i + i / 251 + round + 16 * from + 64 * to) as u8).collect()
}

fn trade(cluster: &Cluster, round: usize) {
    let (me, ranks) = (cluster.rank(), 0..cluster.size());
    let received = cluster.exchange(ranks.clone().map(|to| parcel(round, me, to)).collect());
    assert!(received == Ok(ranks.map(|from| parcel(round, from, me)).collect()), "round {round}");
}

#[test]
fn parcels_of_every_size_arrive_whole_whichever_thread_asks() {
    let job = |cluster: &Cluster| {
        for round in 0..SIZES.len() {
            thread::scope(|scope| drop(scope.spawn(|| trade(cluster, round))));
        }
        roll_call(cluster).unwrap();
    };
    let workers = [(); 3].map(|()| Worker::running(job));
    let addresses = workers.each_ref().map(|worker| &*worker.address);
    let cluster = command(&addresses);
    assert_eq!(cluster.names()[1..], addresses);
    job(&cluster);
    let payload = 3 * SIZES.iter().sum::<usize>() as u64;
    assert!((payload..payload + payload / 50).contains(&cluster.sent_bytes()));
}

#[test]
fn workers_serve_job_after_job_and_an_orderly_end_is_no_loss() {
    let job = |cluster: &Cluster| (0..50).for_each(|_| roll_call(cluster).unwrap());
    let workers = [(); 3].map(|()| Worker::running(job));
    let mut addresses = workers.each_ref().map(|worker| &*worker.address);
    for _ in 0..20 {
        job(&command(&addresses));
        addresses.rotate_left(1);
    }
    let cluster = command(&addresses);
    job(&cluster);
    thread::sleep(PROMPTLY);
    assert_eq!(cluster.loss(), None);
    for worker in workers {
        let lines: Vec<_> = worker.log.try_iter().collect();
        assert!(lines.len() == 21 && lines.iter().all(|l| l.starts_with("job from")), "{lines:?}");
    }
}

#[test]
fn a_long_computation_is_not_a_loss() {
    let slow = Worker::running(|cluster| {
        thread::sleep(2 * LIMITS.silence());
        roll_call(cluster).unwrap();
    });
    let quick = Worker::running(|cluster| roll_call(cluster).unwrap());
    let cluster = command(&[&quick.address, &slow.address]);
    assert_eq!((roll_call(&cluster), cluster.loss()), (Ok(()), None));
}

/// `cargo test --release -p everyrun-cluster cost -- --ignored --nocapture`
#[test]
#[ignore = "a measurement"]
fn cost_of_a_round() {
    for (workers, bytes, rounds) in
        [(1, 64, 20_000), (2, 64, 20_000), (4, 64, 5_000), (8, 64, 2_000), (2, 1 << 20, 200)]
    {
        let job = move |cluster: &Cluster| {
            for _ in 0..rounds {
                let parcels = cluster.exchange(vec![vec![1; bytes]; cluster.size()]).unwrap();
                assert!(parcels.iter().all(|parcel| parcel.len() == bytes));
            }
        };
        let all: Vec<_> = (0..workers).map(|_| Worker::running(job)).collect();
        let cluster = command(&all.iter().map(|worker| &*worker.address).collect::<Vec<_>>());
        let start = Instant::now();
        job(&cluster);
        let (time, sent) = (start.elapsed() / rounds, cluster.sent_bytes() / u64::from(rounds));
        println!("{workers} workers, parcels of {bytes}: {time:?}, {} to a peer", sent / workers);
    }
}
