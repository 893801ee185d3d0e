//! Translates a routine for Cranelift.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{
    self, AbiParam, Function, InstBuilder, MemFlagsData, Type, Value, types,
};
use cranelift_codegen::isa::TargetFrontendConfig;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Variable};

use crate::code::{
    Address, Exit, LEAST_STATE, Label, Memory, Op, Operand, Operator, Register, Routine,
};

/// Fills in `function`, with the signature of [`super::native::Entry`].
pub fn translate(
    routine: &Routine,
    function: &mut Function,
    scratch: &mut FunctionBuilderContext,
    target: TargetFrontendConfig,
) {
    let parameters = [types::I64, types::I64, types::I64, types::I32, types::I32];
    function.signature.params = parameters.map(AbiParam::new).to_vec();
    function.signature.returns = vec![AbiParam::new(types::I64)];
    let mut builder = FunctionBuilder::new(function, scratch);
    let entry = builder.create_block();
    builder.append_block_params_for_function_params(entry);
    builder.switch_to_block(entry);
    let &[context, source, out, frame, pid] = builder.block_params(entry) else {
        unreachable!("there are five parameters")
    };
    let next = builder.declare_var(types::I64);
    builder.def_var(next, out);
    let registers = (0..routine.registers).map(|_| builder.declare_var(types::I32)).collect();
    let blocks = vec![None; routine.blocks.len()];
    let mut translator = Translator {
        builder,
        registers,
        blocks,
        unwritten: Vec::new(),
        context,
        source,
        out,
        next,
    };
    translator.set(Register::FRAME, frame);
    translator.set(Register::PID, pid);
    translator.exit(Exit::Jump(Label(0)));
    // Only reachable blocks are translated.
    while let Some((label, block)) = translator.unwritten.pop() {
        translator.builder.switch_to_block(block);
        if routine.blocks[label.0].cold {
            translator.builder.set_cold_block(block);
        }
        routine.blocks[label.0].ops.iter().for_each(|op| translator.op(op));
        translator.exit(routine.blocks[label.0].exit);
    }
    translator.builder.seal_all_blocks();
    translator.builder.finalize(target);
}

struct Translator<'a> {
    builder: FunctionBuilder<'a>,
    registers: Vec<Variable>,
    blocks: Vec<Option<ir::Block>>,
    unwritten: Vec<(Label, ir::Block)>,
    context: Value,
    source: Value,
    /// The start of the first successor, and that of the one being made.
    out: Value,
    next: Variable,
}

fn flags() -> MemFlagsData {
    MemFlagsData::new().with_notrap()
}

/// Pieces of one size that cover `size` bytes. The last may overlap the one before.
fn pieces(size: u32) -> (Type, impl Iterator<Item = i32> + Clone) {
    let ty = match size {
        16.. => types::I8X16,
        8.. => types::I64,
        4.. => types::I32,
        2.. => types::I16,
        _ => types::I8,
    };
    let step = ty.bytes();
    (ty, (0..size.div_ceil(step)).map(move |index| (index * step).min(size - step) as i32))
}

impl Translator<'_> {
    fn block(&mut self, label: Label) -> ir::Block {
        *self.blocks[label.0].get_or_insert_with(|| {
            let block = self.builder.create_block();
            self.unwritten.push((label, block));
            block
        })
    }

    fn constant(&mut self, value: i32) -> Value {
        self.builder.ins().iconst(types::I32, i64::from(value as u32))
    }

    fn get(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::Constant(value) => self.constant(value),
            Operand::Register(register) => {
                self.builder.use_var(self.registers[register.0 as usize])
            }
        }
    }

    fn set(&mut self, register: Register, value: Value) {
        self.builder.def_var(self.registers[register.0 as usize], value);
    }

    fn address(&mut self, Address { memory, base, offset }: Address) -> (Value, i32) {
        let start = match memory {
            Memory::Source => self.source,
            Memory::Next => self.builder.use_var(self.next),
            Memory::Context => self.context,
        };
        if let Operand::Constant(base) = base {
            return (start, base.wrapping_add(offset as i32));
        }
        let base = self.get(base);
        let base = self.builder.ins().uextend(types::I64, base);
        (self.builder.ins().iadd(start, base), offset as i32)
    }

    fn exit(&mut self, exit: Exit) {
        match exit {
            Exit::Jump(to) => {
                let to = self.block(to);
                self.builder.ins().jump(to, &[]);
            }
            Exit::Branch(condition, yes, no) => {
                let (condition, no, yes) = (self.get(condition), self.block(no), self.block(yes));
                self.builder.ins().brif(condition, yes, &[], no, &[]);
            }
            Exit::Return(result) => {
                let (result, bytes) = (self.get(result), self.emitted_bytes());
                let result = self.builder.ins().uextend(types::I64, result);
                let high = self.shift_left(bytes, 8);
                let both = self.builder.ins().bor(high, result);
                self.builder.ins().return_(&[both]);
            }
        }
    }

    fn shift_left(&mut self, value: Value, bits: i32) -> Value {
        let bits = self.constant(bits);
        self.builder.ins().ishl(value, bits)
    }

    fn emitted_bytes(&mut self) -> Value {
        let next = self.builder.use_var(self.next);
        self.builder.ins().isub(next, self.out)
    }

    /// The length in bytes of the state at `state`.
    fn length(&mut self, state: Value) -> Value {
        let words = self.builder.ins().uload32(flags(), state, 0);
        self.shift_left(words, 3)
    }

    fn op(&mut self, op: &Op) {
        match *op {
            Op::Set(to, value) => {
                let value = self.get(value);
                self.set(to, value);
            }
            Op::Binary(to, operator, left, right) => {
                let value = self.binary(operator, left, right);
                self.set(to, value);
            }
            Op::Load { to, from, size, signed } => {
                let (base, offset) = self.address(from);
                let ins = self.builder.ins();
                let value = match (size, signed) {
                    (1, _) => ins.uload8(types::I32, flags(), base, offset),
                    (2, true) => ins.sload16(types::I32, flags(), base, offset),
                    (2, false) => ins.uload16(types::I32, flags(), base, offset),
                    _ => ins.load(types::I32, flags(), base, offset),
                };
                self.set(to, value);
            }
            Op::Store { to, value, size } => {
                let ((base, offset), value) = (self.address(to), self.get(value));
                match size {
                    1 => self.builder.ins().istore8(flags(), value, base, offset),
                    2 => self.builder.ins().istore16(flags(), value, base, offset),
                    _ => self.builder.ins().store(flags(), value, base, offset),
                };
            }
            Op::Move { to, from, size } => {
                let (to, from) = (self.address(to), self.address(from));
                self.copy(to, from, size);
            }
            Op::Zero { at, size } => {
                let ((base, offset), (ty, offsets)) = (self.address(at), pieces(size));
                let mut zero = self.builder.ins().iconst(ty.lane_type(), 0);
                if ty.is_vector() {
                    zero = self.builder.ins().splat(ty, zero);
                }
                offsets
                    .for_each(|at| _ = self.builder.ins().store(flags(), zero, base, offset + at));
            }
            Op::Fork => self.fork(),
            Op::Emit => {
                let next = self.builder.use_var(self.next);
                let length = self.length(next);
                let next = self.builder.ins().iadd(next, length);
                self.builder.def_var(self.next, next);
            }
            Op::Emitted(to) => {
                let (bytes, three) = (self.emitted_bytes(), self.constant(3));
                let words = self.builder.ins().ushr(bytes, three);
                let words = self.builder.ins().ireduce(types::I32, words);
                self.set(to, words);
            }
        }
    }

    /// All loads come before all stores, so the ranges may overlap.
    fn copy(
        &mut self,
        (to, to_offset): (Value, i32),
        (from, from_offset): (Value, i32),
        size: u32,
    ) {
        let (ty, offsets) = pieces(size);
        let values: Vec<_> = offsets
            .clone()
            .map(|at| self.builder.ins().load(ty, flags(), from, from_offset + at))
            .collect();
        for (at, value) in offsets.zip(values) {
            self.builder.ins().store(flags(), value, to, to_offset + at);
        }
    }

    /// Copies the end of the state, then as much from the start as that leaves.
    fn fork(&mut self) {
        let [test, body, done] = [(); 3].map(|()| self.builder.create_block());
        let position = self.builder.append_block_param(test, types::I64);
        let (next, length) = (self.builder.use_var(self.next), self.length(self.source));
        let copy_at = |this: &mut Self, position| {
            let to = this.builder.ins().iadd(next, position);
            let from = this.builder.ins().iadd(this.source, position);
            this.copy((to, 0), (from, 0), LEAST_STATE);
        };
        let step = self.builder.ins().iconst(types::I64, i64::from(LEAST_STATE));
        let last = self.builder.ins().isub(length, step);
        copy_at(self, last);
        let zero = self.builder.ins().iconst(types::I64, 0);
        self.builder.ins().jump(test, &[zero.into()]);
        self.builder.switch_to_block(test);
        let more = self.builder.ins().icmp(IntCC::UnsignedLessThan, position, last);
        self.builder.ins().brif(more, body, &[], done, &[]);
        self.builder.switch_to_block(body);
        copy_at(self, position);
        let position = self.builder.ins().iadd(position, step);
        self.builder.ins().jump(test, &[position.into()]);
        self.builder.switch_to_block(done);
    }

    fn binary(&mut self, operator: Operator, left: Operand, right: Operand) -> Value {
        let (a, b) = (self.get(left), self.get(right));
        let ins = self.builder.ins();
        let condition = match operator {
            Operator::Add => return ins.iadd(a, b),
            Operator::Subtract => return ins.isub(a, b),
            Operator::Multiply => return ins.imul(a, b),
            Operator::Divide if matches!(right, Operand::Constant(1..)) => return ins.sdiv(a, b),
            Operator::Divide => {
                // In 64 bits, the least number divided by -1 does not trap.
                let [a, b] = [a, b].map(|it| self.builder.ins().sextend(types::I64, it));
                let quotient = self.builder.ins().sdiv(a, b);
                return self.builder.ins().ireduce(types::I32, quotient);
            }
            Operator::Remainder => return ins.srem(a, b),
            Operator::ShiftLeft => return ins.ishl(a, b),
            Operator::ShiftRight => return ins.sshr(a, b),
            Operator::And => return ins.band(a, b),
            Operator::Or => return ins.bor(a, b),
            Operator::Xor => return ins.bxor(a, b),
            Operator::Equal => IntCC::Equal,
            Operator::NotEqual => IntCC::NotEqual,
            Operator::Less => IntCC::SignedLessThan,
            Operator::LessOrEqual => IntCC::SignedLessThanOrEqual,
            Operator::Greater => IntCC::SignedGreaterThan,
            Operator::GreaterOrEqual => IntCC::SignedGreaterThanOrEqual,
            Operator::Below => IntCC::UnsignedLessThan,
        };
        let truth = ins.icmp(condition, a, b);
        self.builder.ins().uextend(types::I32, truth)
    }
}
