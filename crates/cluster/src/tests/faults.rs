use std::time::Instant;

use super::proxy::{Fault, Proxy};
use super::*;

/// Three workers. The first is behind a proxy, and as it dials nobody, all its traffic goes through
/// there: connection 0 is the command's.
struct Scene {
    proxy: Proxy,
    workers: [Worker; 3],
    cluster: Cluster,
}

impl Scene {
    fn new() -> Self {
        let workers = [(); 3].map(|()| Worker::willing());
        let proxy = Proxy::to(&workers[0].address);
        let cluster = command(&[&proxy.address, &workers[1].address, &workers[2].address]);
        roll_call(&cluster).unwrap();
        Self { proxy, workers, cluster }
    }

    /// Runs rounds into a fault. Checks that they stop promptly and for good, that the first worker
    /// is named, and that all are then free. Gives the loss, and how many others it names.
    fn suffer(self, plan: impl Fn(usize) -> Option<Fault> + Send + 'static) -> (String, usize) {
        self.proxy.inflict(plan);
        let start = Instant::now();
        while roll_call(&self.cluster).is_ok() {}
        assert!(start.elapsed() < PROMPTLY);
        assert_eq!(roll_call(&self.cluster), Err(Lost));
        let loss = self.cluster.loss().unwrap();
        assert!(loss.contains(&self.proxy.address), "{loss}");
        drop(self.cluster);
        assert_eq!(roll_call(&command(&self.workers.each_ref().map(|w| &*w.address))), Ok(()));
        let bystanders = self.workers.iter().filter(|w| loss.contains(&w.address)).count();
        (loss, bystanders)
    }
}

#[test]
fn a_killed_worker_is_named_alone() {
    let (loss, bystanders) = Scene::new().suffer(|_| Some(Fault::Close));
    assert!(loss.ends_with("its connection closed") && bystanders == 0, "{loss}");
}

#[test]
fn a_frozen_worker_is_named_alone() {
    let (loss, bystanders) = Scene::new().suffer(|_| Some(Fault::Silence));
    assert!(loss.ends_with("it stopped answering") && bystanders == 0, "{loss}");
}

#[test]
fn a_worker_cut_off_from_the_command_is_named_alone() {
    let (loss, bystanders) = Scene::new().suffer(|n| (n == 0).then_some(Fault::Silence));
    assert_eq!(bystanders, 0, "{loss}");
}

#[test]
fn a_partition_between_two_workers_names_both() {
    let (loss, others) = Scene::new().suffer(|n| (n == 1).then_some(Fault::Silence));
    assert!(loss.contains("lost contact with worker") && others == 1, "{loss}");
}

#[test]
fn corrupted_bytes_are_a_loss_and_never_data() {
    let (loss, bystanders) = Scene::new().suffer(|n| (n == 0).then_some(Fault::FlipBits));
    // If the worker reads the damage first, the command sees only that it hangs up.
    assert!(
        (loss.ends_with("corrupted on the way") || loss.ends_with("closed")) && bystanders == 0
    );
}

#[test]
fn a_loss_is_announced_outside_a_round_and_to_latecomers() {
    let scene = Scene::new();
    let (tell, told) = mpsc::channel();
    let react = move || tell.send(()).unwrap();
    scene.cluster.on_loss(react.clone());
    scene.proxy.inflict(|_| Some(Fault::Silence));
    assert_eq!(told.recv_timeout(PROMPTLY), Ok(()));
    assert!(scene.cluster.loss().is_some());
    scene.cluster.on_loss(react);
    assert_eq!(told.try_iter().count(), 1);
    scene.workers[1].logs(&scene.proxy.address);
}

#[test]
fn a_worker_that_freezes_under_a_large_parcel_blocks_nobody() {
    let scene = Scene::new();
    scene.proxy.inflict(|_| Some(Fault::Silence));
    // This round may succeed here, if the worker had sent its own parcels before it froze.
    let _ = scene.cluster.exchange(vec![vec![0], vec![0; 1 << 25], vec![0], vec![0]]);
    scene.suffer(|_| Some(Fault::Silence));
}

#[test]
fn a_job_that_panics_or_returns_early_is_named_and_its_worker_lives_on() {
    let panicking = Worker::running(|_| std::panic::resume_unwind(Box::new("out of luck")));
    let (hasty, bystander) = (Worker::running(|_| {}), Worker::willing());
    for (worker, how) in
        [(&panicking, "failed: out of luck"), (&hasty, "left before the job was done")].repeat(2)
    {
        let cluster = command(&[&bystander.address, &worker.address]);
        assert_eq!(roll_call(&cluster), Err(Lost));
        assert_eq!(cluster.loss(), Some(format!("worker {} {how}", worker.address)));
    }
}

#[test]
fn a_computation_is_stopped_when_its_command_goes() {
    let worker = Worker::running(|cluster| {
        let (stop, stopped) = mpsc::channel();
        cluster.on_loss(move || stop.send(()).unwrap());
        roll_call(cluster).unwrap();
        stopped.recv().unwrap();
    });
    for (fault, line) in [
        (None, "the command left"),
        (Some(Fault::Close), "the command: its connection closed"),
        (Some(Fault::Silence), "the command: it stopped answering"),
    ] {
        let proxy = Proxy::to(&worker.address);
        let cluster = command(&[&proxy.address]);
        roll_call(&cluster).unwrap();
        thread::sleep(LIMITS.beat);
        proxy.inflict(move |_| fault);
        let _held = fault.and(Some(cluster));
        worker.logs(line);
    }
}

#[test]
fn a_new_job_waits_for_the_last_to_clear_away() {
    let worker = Worker::running(|cluster| {
        roll_call(cluster).unwrap();
        thread::sleep(LIMITS.patience() / 2);
    });
    worker.serves_a_job();
    worker.serves_a_job();
}
