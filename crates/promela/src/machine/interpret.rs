//! Runs a routine as it stands. Every access is checked against the end of its state.

use everyrun_core::state_words;

use super::Call;
use crate::code::{Address, Exit, Memory, Op, Operand, Register, Routine};

struct Interpreter<'a> {
    registers: &'a mut [i32],
    context: &'a mut [u8],
    source: &'a [u64],
    out: &'a mut [u64],
    emitted: usize,
}

/// Returns the routine's result, the words that it emitted and the operations that it ran.
pub fn interpret(routine: &Routine, call: Call, registers: &mut Vec<i32>) -> (u32, usize, usize) {
    if registers.len() < routine.registers as usize {
        registers.resize(routine.registers as usize, 0);
    }
    registers[Register::FRAME.0 as usize] = call.frame as i32;
    registers[Register::PID.0 as usize] = call.pid as i32;
    let context = bytemuck::cast_slice_mut(call.context);
    let mut machine =
        Interpreter { registers, context, source: call.source, out: call.out, emitted: 0 };
    let (mut block, mut work) = (&routine.blocks[0], 0);
    loop {
        work += block.ops.len() + 1;
        block.ops.iter().for_each(|op| machine.run(op));
        let next = match block.exit {
            Exit::Jump(to) => to,
            Exit::Branch(condition, yes, _) if machine.get(condition) != 0 => yes,
            Exit::Branch(_, _, no) => no,
            Exit::Return(result) => return (machine.get(result) as u32, machine.emitted, work),
        };
        block = &routine.blocks[next.0];
    }
}

impl Interpreter<'_> {
    fn get(&self, operand: Operand) -> i32 {
        match operand {
            Operand::Constant(value) => value,
            Operand::Register(register) => self.registers[register.0 as usize],
        }
    }

    fn set(&mut self, register: Register, value: i32) {
        self.registers[register.0 as usize] = value;
    }

    fn start(&self, address: Address) -> usize {
        self.get(address.base) as u32 as usize + address.offset as usize
    }

    fn bytes(&self, address: Address, size: u32) -> &[u8] {
        let memory = match address.memory {
            Memory::Source => bytemuck::cast_slice(self.source),
            Memory::Next => {
                let next = &self.out[self.emitted..];
                bytemuck::cast_slice(&next[..state_words(next[0])])
            }
            Memory::Context => &*self.context,
        };
        &memory[self.start(address)..][..size as usize]
    }

    /// Only [`Op::Zero`] may reach past the successor's end, to make room for a new frame.
    fn bytes_mut(&mut self, address: Address, size: u32, may_extend: bool) -> &mut [u8] {
        let start = self.start(address);
        let memory = match address.memory {
            Memory::Source => unreachable!("the source is never written"),
            Memory::Next => {
                let next = &mut self.out[self.emitted..];
                let words = if may_extend { next.len() } else { state_words(next[0]) };
                bytemuck::cast_slice_mut(&mut next[..words])
            }
            Memory::Context => &mut *self.context,
        };
        &mut memory[start..][..size as usize]
    }

    fn run(&mut self, op: &Op) {
        match *op {
            Op::Set(to, value) => self.set(to, self.get(value)),
            Op::Binary(to, operator, left, right) => {
                let value = operator.apply(self.get(left), self.get(right));
                self.set(to, value.expect("routines test the divisor"));
            }
            Op::Load { to, from, size, signed } => {
                let value = match (self.bytes(from, size), signed) {
                    (&[byte], _) => byte.into(),
                    (&[low, high], true) => i16::from_le_bytes([low, high]).into(),
                    (&[low, high], false) => u16::from_le_bytes([low, high]).into(),
                    (word, _) => bytemuck::pod_read_unaligned(word),
                };
                self.set(to, value);
            }
            Op::Store { to, value, size } => {
                let value = self.get(value).to_le_bytes();
                self.bytes_mut(to, size, false).copy_from_slice(&value[..size as usize]);
            }
            Op::Move { to, from, size } => {
                let bytes = self.bytes(from, size).to_vec();
                self.bytes_mut(to, size, false).copy_from_slice(&bytes);
            }
            Op::Zero { at, size } => self.bytes_mut(at, size, true).fill(0),
            Op::Fork => self.out[self.emitted..][..self.source.len()].copy_from_slice(self.source),
            Op::Emit => self.emitted += state_words(self.out[self.emitted]),
            Op::Emitted(to) => self.set(to, self.emitted as i32),
        }
    }
}
