from nvr_plugin.service.outbox import MAX_EVENTS, Outbox


def test_a_full_queue_drops_updates_first_then_the_oldest():
    outbox = Outbox()
    for number in range(MAX_EVENTS + 2):
        outbox.add_event({"type": "update" if number in (5, 7, 9) else "new", "n": number})
    assert [event["n"] for event in outbox.waiting_events()[:8]] == [0, 1, 2, 3, 4, 6, 8, 9]
    outbox.add_event({"type": "end"})
    outbox.add_event({"type": "end"})
    assert [event["n"] for event in outbox.waiting_events()[:7]] == [1, 2, 3, 4, 6, 8, 10]
    assert (len(outbox.waiting_events()), outbox.events_dropped) == (10_000, 4)


def test_an_event_stays_until_it_is_acknowledged():
    outbox = Outbox()
    outbox.add_event({"type": "new"})
    ((number, _),) = outbox.take()[1]
    assert outbox.take()[1] == [(number, {"type": "new"})]
    outbox.acknowledge(number)
    assert outbox.take()[1] == []


def test_a_reconnection_sends_the_newest_states_and_online_last():
    outbox = Outbox()
    outbox.set_state("available", "online")
    outbox.set_state("a/available", "online")
    for count in (0, 1, 0):
        outbox.set_state("a/person", count)
    outbox.send("a/detections", {"stale": True})
    outbox.start_over(last_topic="available")
    assert [message[:2] for message in outbox.take()[0]] == [
        ("a/person", 0),
        ("a/available", "online"),
        ("available", "online"),
    ]
