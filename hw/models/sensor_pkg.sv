// What the sensor models share: their default content, and their oscillators.
package sensor_pkg;
  localparam integer MLX90640 = 1, AMG8833 = 2, BNO055 = 3;

  // Word `index` of measurement `serial`, as in edgepinn.sim.sensors. An MLX90640 marks bad data by 0x7FFF.
  function automatic logic [15:0] word(input integer seed, input integer serial, input integer index);
    word = 16'(seed * 'h3D09 + serial * 'h9E37 + index * 'h0B05 + 'h8123);
    if (word == 16'h7FFF) word = 16'h7FFE;
  endfunction

  // The cycles in a sensor's `microseconds`, when `pace` of its microseconds make a true second.
  function automatic longint cycles(input longint microseconds, input longint clock_hz, input longint pace);
    cycles = microseconds * clock_hz / pace;
  endfunction
endpackage
