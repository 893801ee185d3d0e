// A queue of four bytes, with a bug: see docs/yosys.md. Define FIXED to mend it.
module fifo (
    input            clk,
    input            push,
    input            pop,
    input      [7:0] data_in,
    output     [7:0] data_out,
    output reg [2:0] count = 0
);
  reg [7:0] cells[0:3];
  reg [1:0] head = 0, tail = 0;

  wire take = pop && count != 0;
  // A full queue has room if a byte leaves in the same cycle.
  wire give = push && (count != 4 || take);
  assign data_out = cells[head];

  always @(posedge clk) begin
    if (give) begin
      cells[tail] <= data_in;
      tail <= tail + 1;
    end
    if (take) head <= head + 1;
`ifdef FIXED
    count <= count + give - take;
`else
    if (give && count != 4) count <= count + 1 - take;
    else if (take) count <= count - 1;
`endif
  end

`ifdef FORMAL
  always @* begin
    polite : assume (!(pop && count == 0));
    bounded : assert (count <= 4);
    counted : assert (tail - head == count[1:0]);
    filled : cover (count == 4);
  end
`endif
endmodule
