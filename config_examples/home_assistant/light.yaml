blueprint:
  name: Light while someone is there
  description: Turns lights on when nvr-plugin counts a person, and off once nobody is left.
  domain: automation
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

# An unavailable camera says nothing of who is there, so it leaves the lights as they are.
triggers:
  - trigger: state
    entity_id: !input occupancy
    to: "on"
    id: occupied
  - trigger: state
    entity_id: !input occupancy
    to: "off"
    for:
      seconds: !input wait_seconds

actions:
  - if:
      - condition: trigger
        id: occupied
    then:
      - action: light.turn_on
        target: !input lights
    else:
      - action: light.turn_off
        target: !input lights

mode: queued
