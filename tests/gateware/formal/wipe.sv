// A whole core, program included, under any host. Its RAM is cut out and reads as anything.
// When the core shows itself idle, zero is the last thing stored in each word, unless it is a
// result after a success.
module properties (
  input clk, rst, valid, write,
  input [13:0] addr,
  input [31:0] wdata
);
  localparam STATUS = 2, COMMAND = 4, CONTROL = 5, OK = 1;

  wire ready, error, stores;
  wire [31:0] rdata;
  wire [`ADDRESS_BITS-1:0] address;
  wire [`DATA_BITS-1:0] data;
  dut u_dut (.clk, .rst, .valid, .write, .addr, .wdata, .ready, .rdata, .error, `RAM_PORTS);

  // It starts at any value, so the proof covers every word.
  reg [`ADDRESS_BITS-1:0] watched;
  reg was_reset = 0, is_dirty = 1, has_operands = 0, waited = 0;
  reg [46:0] request;
  wire writes = valid && write && !error;
  always @(posedge clk) begin
    watched <= watched;
    {waited, request} <= {valid && !ready && !rst, write, addr, wdata};
    if (was_reset && stores && address == watched) is_dirty <= data != 0;
    if (writes && addr[13]) has_operands <= 1;
    if (writes && (addr[13:2] == COMMAND || addr[13:2] == CONTROL && wdata[0])) has_operands <= 0;
    if (rst) {was_reset, has_operands} <= 2'b10;
  end

  wire shows_idle = ready && !write && addr[13:2] == STATUS && !rdata[0];
  always @* begin
    if (!was_reset) assume (rst);
    assume (watched < `DEPTH);
    if (waited && !rst) assume (valid && request == {write, addr, wdata});
    if (was_reset && !rst && shows_idle && !has_operands && is_dirty)
      assert (`IS_RESULT && rdata[7:4] == OK);
  end
endmodule
