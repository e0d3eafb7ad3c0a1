// The montgomery sequencer and its program, at any pace and with any outcome of each test.
// At `done`, zero is the last thing stored in each register, unless it is part of the curve, or a
// result after a success. The accumulator is zero from a jump until an instruction computes.
module properties (
  input clk, rst, start, abort, curve_written, wants_step, flag,
  input [3:0] operation
);
  localparam OK = 1;

  wire running, dispatching, done;
  wire [3:0] status;
  wire [`WIDTH-1:0] fetched;
  wire [`WIDTH-1:0] instruction = dispatching ? 0 : fetched;
  reg was_reset = 0, was_running = 0;
  wire step = wants_step && running && was_running;
  dut u_dut (
    .clk, .rst, .start, .operation, .abort, .curve_written, .step, .flag, .instruction, .fetched,
    .running, .dispatching, .done, .status
  );

  reg [5:0] watched;
  reg is_dirty = 1, is_zero = 0;
  wire [3:0] opcode = instruction[15:12];
  always @(posedge clk) begin
    watched <= watched;
    was_running <= running && !rst;
    if (rst) was_reset <= 1;
    if (step && opcode != `STORE) is_zero <= opcode == `JUMP;
    if (step && opcode == `STORE && instruction[5:0] == watched) is_dirty <= !is_zero;
    if (!running) is_dirty <= 1;  // The host may have written it.
  end

  always @* begin
    if (!was_reset) assume (rst);
    assume (`IS_USED);
    if (was_reset && done && is_dirty) assert (`IS_CURVE || `IS_RESULT && status == OK);
  end
endmodule
