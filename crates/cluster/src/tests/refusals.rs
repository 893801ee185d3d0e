use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;

use super::proxy::{Fault, Proxy};
use super::*;
use crate::limits::after;
use crate::lobby::{Lobby, SEATS};
use crate::setup::{Message, Version};
use crate::tls::Tls;
use crate::wire::Wire;

#[track_caller]
fn assert_refused(addresses: &[&str], key: &Key, why: &str) {
    let message = connect(addresses, key).err().expect("a refusal").message;
    assert!(message.contains(why), "{message}");
}

/// Something other than a worker, which deals with one call. Gives its address.
fn impostor(answer: impl FnOnce(TcpStream) + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || answer(listener.accept().unwrap().0));
    address
}

fn wait_for_hang_up(mut socket: TcpStream) {
    let _ = socket.read_to_end(&mut Vec::new());
}

/// Completes the TLS handshake, and no more.
fn open(worker: &Worker) -> Wire {
    let socket = TcpStream::connect(&worker.address).unwrap();
    let session = Tls::new(&KEY).client(socket.peer_addr().unwrap().ip()).unwrap();
    Wire::open(Arc::new(socket), session, after(PROMPTLY)).unwrap()
}

/// Takes a worker into a job of two, as a command would.
fn invite(worker: &Worker) -> Wire {
    let (mut wire, _) = Wire::dial(&worker.address, &Tls::new(&KEY), after(PROMPTLY)).unwrap();
    wire.say(&Message::Invite { job: [0; 16], rank: 1, names: vec![String::new(); 2] }).unwrap();
    wire.expect(&Message::Done, after(PROMPTLY)).unwrap();
    wire
}

#[test]
fn strangers_are_turned_away_and_a_running_job_goes_on() {
    let worker = Worker::willing();
    let cluster = command(&[&worker.address]);

    assert_refused(&[&worker.address], &Key::generate(), "it has another key");
    worker.logs("it has another key");

    let mut plain = TcpStream::connect(&worker.address).unwrap();
    plain.write_all(b"GET / HTTP/1.1\r\n\r\n").unwrap();
    worker.logs("does not speak everyrun's protocol");

    wait_for_hang_up(TcpStream::connect(&worker.address).unwrap());
    worker.logs("it stopped answering");

    for (bytes, why) in
        [(&[255; 4][..], "oversized message"), (&[0, 0, 0, 1, 9], "garbled message")]
    {
        let wire = open(&worker);
        wire.outlet.send(bytes).unwrap();
        worker.logs(why);
    }

    assert_refused(&[&worker.address], &KEY, "is busy with another job");
    assert_eq!(roll_call(&cluster), Ok(()));
}

#[test]
fn a_caller_that_accepts_the_worker_must_still_prove_the_key() {
    let worker = Worker::willing();
    for (tls, why) in [
        (Tls::posing(&Key::generate(), &Key::generate(), &KEY), "it has another key"),
        (Tls::posing(&KEY, &Key::generate(), &KEY), "BadSignature"),
    ] {
        assert!(Wire::dial(&worker.address, &tls, after(PROMPTLY)).is_err());
        worker.logs(why);
    }
}

#[test]
fn a_full_lobby_hangs_up_on_its_oldest_caller() {
    let (listener, lobby) = (TcpListener::bind("127.0.0.1:0").unwrap(), Lobby::default());
    let call = || {
        let caller = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        caller.set_read_timeout(Some(LIMITS.beat)).unwrap();
        (caller, lobby.enter(listener.accept().unwrap().0))
    };
    let hung_up = |mut caller: &TcpStream| matches!(caller.read(&mut [0]), Ok(0));
    let mut calls: Vec<_> = (0..=SEATS).map(|_| call()).collect();
    assert!(hung_up(&calls[0].0));
    calls.pop();
    calls.push(call());
    assert!(!hung_up(&calls[1].0));
}

#[test]
fn another_version_is_refused_at_both_ends() {
    let worker = Worker::willing();
    for version in [
        Version { protocol: 0, ..Version::ours() },
        Version { release: "0".into(), ..Version::ours() },
    ] {
        let wire = open(&worker);
        wire.say(&version).unwrap();
        let why = format!("it runs everyrun {} (protocol {})", version.release, version.protocol);
        worker.logs(&why);

        let other = impostor(move |socket| {
            let session = Tls::new(&KEY).server().unwrap();
            let mut wire = Wire::open(Arc::new(socket), session, after(PROMPTLY)).unwrap();
            wire.say(&version).unwrap();
            while wire.receive().is_ok() {}
        });
        assert_refused(&[&worker.address, &other], &KEY, &why);
    }
    worker.serves_a_job();
}

#[test]
fn a_bad_frame_ends_the_job_and_not_the_worker() {
    let worker = Worker::willing();
    let frame = |channel: u64, target: u64, length: u64, body: &[u8]| {
        let header = [channel, 0, target, target + 1, length, 0].map(u64::to_be_bytes);
        [header.as_flattened(), body].concat()
    };
    let mut cases = vec![
        (frame(0, 1, u64::MAX, &[]), "it sent an oversized frame"),
        (frame(0, 9, 1, &[0]), "it sent a garbled frame"),
        (frame(u64::MAX, 1, 1, &[0]), "it sent a garbled frame"),
        (frame(0, 1, 0, b"more"), "its connection closed"),
        (frame(0, 1, 99, b"less"), "it stopped answering"),
    ];
    // The channels for pieces, progress and notices.
    for channel in [9, 10, 11] {
        cases.push((frame(channel, 1, 64, &[255; 64]), "it could not take in a message"));
    }
    for (bytes, why) in cases {
        let mut wire = invite(&worker);
        wire.say(&Message::Mesh).unwrap();
        wire.say(&Message::Go).unwrap();
        wire.outlet.send(&bytes).unwrap();
        worker.logs("job from");
        while wire.receive().is_ok() {}
        worker.logs(why);
    }
    worker.serves_a_job();
}

#[test]
fn a_command_that_freezes_in_set_up_does_not_keep_the_worker() {
    let worker = Worker::willing();
    let _frozen = invite(&worker);
    worker.logs("it stopped answering");
    worker.serves_a_job();
}

#[test]
fn a_worker_named_twice_is_refused_under_any_name() {
    let worker = Worker::willing();
    for alias in [&worker.address, &Proxy::to(&worker.address).address] {
        assert_refused(&[&worker.address, alias], &KEY, "named twice");
    }
    worker.serves_a_job();
}

#[test]
fn the_job_runs_on_those_that_answer() {
    let worker = Worker::willing();
    let (silent, curt) = (impostor(wait_for_hang_up), impostor(drop));
    let fickle = impostor(|socket| {
        let mut wire =
            Wire::answer(socket.into(), &Tls::new(&KEY), [0; 16], after(PROMPTLY)).unwrap();
        wire.hear::<Message>(after(PROMPTLY)).unwrap();
    });
    let (cluster, absent) = connect(&[&silent, &curt, &fickle, &worker.address], &KEY).unwrap();
    let closed = "its connection closed";
    let expected = [(silent, "it stopped answering"), (curt, closed), (fickle, closed)];
    assert_eq!(absent, expected.map(|(address, why)| (address, why.to_owned())));
    assert_eq!(cluster.names(), ["the command", &worker.address]);
    assert_eq!(roll_call(&cluster), Ok(()));
}

#[test]
fn a_job_needs_a_worker() {
    assert_refused(&[], &KEY, "no worker answered");
    assert_refused(&[&impostor(drop)], &KEY, "no worker answered");
    assert_refused(&["nowhere"], &KEY, "is not an address");
    let web = impostor(|mut socket| {
        socket.write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n").unwrap();
        wait_for_hang_up(socket);
    });
    assert_refused(&[&web], &KEY, "does not speak everyrun's protocol");
}

#[test]
fn workers_that_cannot_reach_each_other_are_named() {
    let (first, second) = (Worker::willing(), Worker::willing());
    let proxy = Proxy::to(&first.address);
    proxy.inflict(|n| (n > 0).then_some(Fault::Silence));
    let why = format!("worker {} cannot reach worker {}", second.address, proxy.address);
    assert_refused(&[&proxy.address, &second.address], &KEY, &why);
    first.serves_a_job();
}

#[test]
fn a_bare_port_is_on_loopback_and_a_taken_one_is_an_error() {
    let listener = Listener::bind("0", KEY).unwrap();
    assert!(listener.address().ip().is_loopback());
    let error = Listener::bind(&listener.address().to_string(), KEY).err().unwrap();
    assert!(error.message.starts_with("cannot listen on"));
}
