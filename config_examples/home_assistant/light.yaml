blueprint:
  name: Light while someone is there
  description: Turns lights on when nvr-plugin counts a person, and off once nobody is left.
  domain: automation
  homeassistant: {min_version: 2025.10.0}
  input:
    occupancy:
      name: Camera or zone
      selector:
        entity:
          filter: {integration: mqtt, domain: binary_sensor, device_class: occupancy}
    lights:
      name: Lights
      selector:
        target:
          entity: {domain: light}
    wait_seconds:
      name: Time to stay on afterwards
      default: 60
      selector:
        number: {min: 0, max: 3600, unit_of_measurement: s}

variables:
  occupancy: !input occupancy

triggers:
  - trigger: state
    entity_id: !input occupancy
    to: "on"

# Only the run that turned the lights on turns them off, so a reconnection of an empty room's
# camera leaves lights that were switched by hand alone. An unavailable camera changes nothing.
actions:
  - action: light.turn_on
    target: !input lights
  - wait_template: "{{ is_state(occupancy, 'off') }}"
  - delay:
      seconds: !input wait_seconds
  - action: light.turn_off
    target: !input lights

mode: restart
