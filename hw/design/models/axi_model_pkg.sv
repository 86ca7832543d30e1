// The stand-ins for the vendor's IP speak AXI4-Lite on every bus, each direction as one vector.
package axi_model_pkg;
  typedef struct packed {
    logic [31:0] awaddr;
    logic        awvalid;
    logic [31:0] wdata;
    logic [3:0]  wstrb;
    logic        wvalid;
    logic        bready;
    logic [31:0] araddr;
    logic        arvalid;
    logic        rready;
  } request_t;

  typedef struct packed {
    logic        awready;
    logic        wready;
    logic [1:0]  bresp;
    logic        bvalid;
    logic        arready;
    logic [31:0] rdata;
    logic [1:0]  rresp;
    logic        rvalid;
  } response_t;

  localparam integer REQUEST_BITS = 105;
  localparam integer RESPONSE_BITS = 41;
endpackage
