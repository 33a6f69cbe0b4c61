# Goes beside Frigate's config.yml. Cameras that are not named here keep their stock detector.
defaults:
  detector: grid
cameras:
  porch: {}
  drive:
    masks: ["0,0,1,0,1,0.2,0,0.2"] # the street at the top
  shop_ceiling:
    lens: fisheye
  garage:
    detector: yolo
    model: model_cache/yolov9-t-320.onnx # from this file's folder
