# Lines for Frigate's config.yml: the plugin beside the detector that you already have.
# The cameras that use the plugin are chosen in nvr-plugin.yml.
detectors:
  cpu: # or your Coral, OpenVINO, ...: it goes on serving other cameras and other labels
    type: cpu
  nvr_plugin:
    type: nvr_plugin
    model_path: /dev/null
