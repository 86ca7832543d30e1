"""From model.onnx, through FINN, to the accelerator's RTL."""
