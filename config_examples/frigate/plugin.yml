# Lines for Frigate's config.yml, only if the plugin is to be its only detector.
# Beside another detector it needs none. The cameras that use it are chosen in nvr-plugin.yml.
detectors:
  nvr_plugin:
    type: nvr_plugin
    model_path: /dev/null
