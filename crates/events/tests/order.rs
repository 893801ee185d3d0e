//! `Order` against a transitive closure.

use everyrun_events::{Cycle, Order};

#[test]
fn random_graphs_are_sorted_or_show_a_real_cycle() {
    let (mut random, mut cycles) = (fastrand::Rng::with_seed(7), 0);
    for _ in 0..4000 {
        let mut lengths: Vec<u32> = (0..random.usize(..6)).map(|_| random.u32(..4)).collect();
        lengths.push(random.u32(1..4));
        let chains: Vec<usize> =
            lengths.iter().enumerate().flat_map(|(at, &it)| vec![at; it as usize]).collect();
        let count = chains.len() as u32;
        let edges: Vec<_> =
            (0..random.usize(..7)).map(|_| (random.u32(..count), random.u32(..count))).collect();
        let is_step = |a: u32, b: u32| {
            edges.contains(&(a, b)) || a < b && chains[a as usize] == chains[b as usize]
        };
        match Order::new(lengths, &edges) {
            Ok(order) => {
                let sorted = order.sorted();
                let mut events = sorted.to_vec();
                events.sort_unstable();
                assert!(events.into_iter().eq(0..count));
                for (at, &event) in sorted.iter().enumerate() {
                    assert!(sorted[at..].iter().all(|&later| !is_step(later, event)), "{edges:?}");
                    let causes = edges.iter().filter(|it| it.1 == event).map(|it| &it.0);
                    assert!(causes.eq(order.causes(event)));
                    assert_eq!(order.chain_of(event), chains[event as usize]);
                }
            }
            Err(Cycle(cycle)) => {
                cycles += 1;
                assert!(!cycle.is_empty());
                let next = cycle.iter().cycle().skip(1);
                assert!(cycle.iter().zip(next).all(|(&a, &b)| is_step(a, b)), "{cycle:?}");
            }
        }
    }
    assert!((1000..3000).contains(&cycles), "{cycles}");
}

#[test]
fn a_long_relay_needs_no_deep_stack() {
    let edges: Vec<_> = (1..200_000).map(|event| (event, event - 1)).collect();
    let order = Order::new(vec![1; 200_000], &edges).unwrap();
    assert!(order.sorted().iter().copied().eq((0..200_000).rev()));
}
