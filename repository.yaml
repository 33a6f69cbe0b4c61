name: nvr-plugin
