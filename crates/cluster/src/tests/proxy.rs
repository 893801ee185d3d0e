//! A TCP proxy that stands for a network that fails.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

use parking_lot::Mutex;

#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    /// Nothing more is read or passed on, not even the end of the stream.
    Silence,
    Close,
    FlipBits,
}

/// Connections are numbered in the order of their arrival.
type Plan = Box<dyn Fn(usize) -> Option<Fault> + Send>;

pub struct Proxy {
    pub address: String,
    plan: Arc<Mutex<Plan>>,
}

impl Proxy {
    pub fn to(target: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let proxy = Self { address, plan: Arc::new(Mutex::new(Box::new(|_| None))) };
        let (target, plan) = (target.to_owned(), proxy.plan.clone());
        thread::spawn(move || {
            for (number, near) in listener.incoming().enumerate() {
                let ends = [near.unwrap(), TcpStream::connect(&target).unwrap()].map(Arc::new);
                for (from, to) in [(0, 1), (1, 0)] {
                    let (from, to, plan) = (ends[from].clone(), ends[to].clone(), plan.clone());
                    thread::spawn(move || forward(&from, &to, || plan.lock()(number)));
                }
            }
        });
        proxy
    }

    /// A fault strikes when its connection next carries something.
    pub fn inflict(&self, plan: impl Fn(usize) -> Option<Fault> + Send + 'static) {
        *self.plan.lock() = Box::new(plan);
    }
}

fn forward(mut from: &TcpStream, mut to: &TcpStream, fault: impl Fn() -> Option<Fault>) {
    to.set_nodelay(true).unwrap();
    let mut buffer = [0; 4096];
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        match fault() {
            Some(Fault::Silence | Fault::Close) => break,
            Some(Fault::FlipBits) => buffer[length - 1] ^= 1,
            None => {}
        }
        let _ = to.write_all(&buffer[..length]);
    }
    while fault() == Some(Fault::Silence) {
        thread::sleep(super::LIMITS.beat);
    }
    let _ = to.shutdown(Shutdown::Both);
}
