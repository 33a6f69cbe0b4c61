# Lines for Frigate's config.yml, after:
#   model-export frigate /path/to/config/people.onnx
detectors:
  people:
    type: onnx
    device: CPU
model:
  path: /config/people.onnx
  model_type: yolo-generic
  width: 320
  height: 320
  input_tensor: nchw
  input_dtype: float
objects:
  track: [person]
