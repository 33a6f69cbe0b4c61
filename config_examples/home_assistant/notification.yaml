blueprint:
  name: Notify when someone arrives
  description: A notification when nvr-plugin reports a visit, with its snapshot.
  domain: automation
  homeassistant: {min_version: 2025.10.0}
  input:
    camera:
      name: Camera id
      description: As in the topics, such as front_door.
      selector:
        text:
    zone:
      name: Zone id
      description: Notify only when this zone is entered. Leave it empty for the whole picture.
      default: ""
      selector:
        text:
    notify_action:
      name: Notify action
      description: Such as notify.mobile_app_my_phone.
      selector:
        text:
    snapshot:
      name: Snapshot
      description: "The camera's image entity, which needs `snapshots: true`."
      default: ""
      selector:
        entity:
          filter: {integration: mqtt, domain: image}
    cooldown_seconds:
      name: Least time between notifications
      description: Set it to 0 for one notification for every visit.
      default: 30
      selector:
        number: {min: 0, max: 86400, unit_of_measurement: s}
    topic:
      name: Events topic
      description: For cars, nvr_plugin/car/events, and likewise for dogs and cats.
      default: nvr_plugin/events
      selector:
        text:

variables:
  camera: !input camera
  zone: !input zone
  snapshot: !input snapshot
  cooldown_seconds: !input cooldown_seconds

triggers:
  - trigger: mqtt
    topic: !input topic
    qos: 1

conditions:
  - "{{ trigger.payload_json.after.camera == camera | string }}"
  - >-
    {% set event, name = trigger.payload_json, zone | string %}
    {% if name %}
      {{ name in event.after.entered_zones
         and (event.type == 'new' or name not in event.before.entered_zones) }}
    {% else %}
      {{ event.type == 'new' }}
    {% endif %}
  - >-
    {{ as_timestamp(now()) - as_timestamp(this.attributes.get('last_triggered'), 0)
       >= cooldown_seconds }}

actions:
  - action: !input notify_action
    data:
      # The visit's own time, because events that waited for the broker arrive late.
      message: >-
        {{ trigger.payload_json.after.label | capitalize }} at
        {{ trigger.payload_json.after.camera_name }},
        {{ trigger.payload_json.after.frame_time | timestamp_custom('%H:%M') }}
      data: >-
        {{ dict({'tag': 'visit-' ~ trigger.payload_json.after.id},
                **({'image': '/api/image_proxy/' ~ snapshot} if snapshot else {})) }}

mode: queued
max: 100
