"""`yolo`: the user's own ONNX model behind our gate and regions."""
