// Holds the core's inputs in registers. Verilator works through all the logic behind a top-level
// input at every evaluation, but behind a register only when its clock ticks.
module Harness (
  input  wire clk, load, rst, valid, write,
  input  wire [31:0] addr, wdata,
  output wire ready, error, irq,
  output wire [31:0] rdata
);
  reg held_rst, held_valid, held_write;
  reg [31:0] held_addr, held_wdata;

  always @(posedge load) begin
    {held_rst, held_valid, held_write} <= {rst, valid, write};
    {held_addr, held_wdata} <= {addr, wdata};
  end

  CORE CORE (
    .clk(clk), .rst(held_rst), .valid(held_valid), .write(held_write), .addr(held_addr),
    .wdata(held_wdata), .ready(ready), .rdata(rdata), .error(error), .irq(irq)
  );
endmodule
