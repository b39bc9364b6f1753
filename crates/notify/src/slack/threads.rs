//! Decides which thread an alert belongs in, and what the thread's first message shows afterwards.

use std::collections::{HashMap, HashSet};

use zonedrift_model::{Alert, Event, Remark, Thread};

/// The alerts to send next, by their positions, and the position of their thread. `None` stands for a
/// new message, which goes first because it is the news that people wait for.
pub fn next_alerts(alerts: &[&Alert], threads: &[&Thread]) -> (Option<usize>, Vec<usize>) {
    // The newest thread wins. The flag says whether it still shows the finding as open.
    let mut shown_in = HashMap::new();
    for (position, thread) in threads.iter().enumerate() {
        for alert in thread
            .alerts
            .iter()
            .filter(|alert| !matches!(alert, Alert::Remark { .. }))
        {
            shown_in.insert(alert.key(), (Some(position), !is_end(alert)));
        }
    }
    let places = Vec::from_iter(alerts.iter().map(|alert| {
        let key = alert.key();
        let own = shown_in.get(&key).map(|(place, _)| *place);
        let cause = alert
            .cause()
            .and_then(|cause| shown_in.get(cause))
            .filter(|(_, is_open)| *is_open);
        // A finding is looked for in its newest thread, so it cannot go back to an older one.
        let of_cause = cause
            .and_then(|(place, _)| *place)
            .filter(|place| own.is_none_or(|own| own.is_some_and(|own| own <= *place)));
        let place = own.filter(|_| !is_beginning(alert)).unwrap_or(of_cause);
        if !matches!(alert, Alert::Remark { .. }) {
            shown_in.insert(key, (place, !is_end(alert)));
        }
        place
    }));

    // An alert must not overtake an earlier one about the same finding, or about its cause.
    let ready_for = |wanted: Option<usize>| {
        let mut held = HashSet::new();
        let is_ready = |position: &usize| {
            let alert = alerts[*position];
            let is_ready = places[*position] == wanted
                && !held.contains(&alert.key())
                && !(is_beginning(alert)
                    && alert.cause().is_some_and(|cause| held.contains(cause)));
            if !is_ready {
                held.insert(alert.key());
            }
            is_ready
        };
        (wanted, Vec::from_iter((0..alerts.len()).filter(is_ready)))
    };
    match ready_for(None) {
        (_, ready) if ready.is_empty() => ready_for(places.first().copied().flatten()),
        new => new,
    }
}

/// What a message that showed `shown` shows after these alerts.
pub fn updated(shown: &[Alert], alerts: &[&Alert]) -> Vec<Alert> {
    let mut entries: HashMap<String, (Option<Alert>, Option<Alert>)> = HashMap::new();
    let mut order = Vec::new();
    let mut remarks = Vec::new();
    for (is_reply, alert) in shown
        .iter()
        .map(|alert| (false, alert))
        .chain(alerts.iter().map(|alert| (true, *alert)))
    {
        let (status, acknowledgement) = entries.entry(alert.key()).or_insert_with_key(|key| {
            order.push(key.clone());
            (None, None)
        });
        match alert {
            Alert::Remark {
                remark: Remark::Acknowledged,
                ..
            } => *acknowledgement = Some(alert.clone()),
            Alert::Remark {
                remark: Remark::Unacknowledged,
                ..
            } => *acknowledgement = None,
            Alert::Remark { .. } if is_reply => {}
            Alert::Remark { .. } => remarks.push(alert.clone()),
            Alert::Finding {
                event: Event::Reminder,
                ..
            } if status.is_some() => {}
            // Any other event ends an acknowledgement, as it does in the database.
            _ => (*status, *acknowledgement) = (Some(alert.clone()), None),
        }
    }
    let in_order = order.iter().filter_map(|key| entries.remove(key));
    in_order
        .flat_map(|(status, acknowledgement)| [status, acknowledgement])
        .flatten()
        .chain(remarks)
        .collect()
}

/// Whether the whole channel should see the reply, and not only those who follow its thread.
pub fn is_urgent(alert: &Alert) -> bool {
    matches!(
        alert,
        Alert::Finding {
            event: Event::Worsened | Event::Reminder,
            ..
        } | Alert::Remark {
            remark: Remark::ReconcileStopped | Remark::ReconcileFailed,
            ..
        }
    )
}

fn is_beginning(alert: &Alert) -> bool {
    matches!(
        alert,
        Alert::Finding {
            event: Event::Opened,
            ..
        } | Alert::TroubleBegan(_)
    )
}

fn is_end(alert: &Alert) -> bool {
    matches!(
        alert,
        Alert::Finding {
            event: Event::Resolved(_),
            ..
        } | Alert::TroubleEnded(_)
    )
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use zonedrift_model::Resolution;

    use strum::VariantArray;
    use zonedrift_model::Provider;

    use super::*;

    const RESOLVED: Event = Event::Resolved(Resolution::CloudRestored);

    fn alert(event: Event, id: &str, cause: Option<&str>) -> Alert {
        let finding = json!({
            "id": id, "kind": "missing", "severity": "critical", "message": "", "provider": Provider::VARIANTS[0], "fields": [], "caused_by": cause,
        });
        Alert::Finding {
            event,
            finding: serde_json::from_value(finding).unwrap(),
            existing: false,
            attribution: None,
        }
    }

    fn thread(alerts: Vec<Alert>) -> Thread {
        Thread {
            channel: String::new(),
            message: String::new(),
            alerts,
        }
    }

    #[test]
    fn an_effect_joins_the_thread_of_its_cause_while_that_is_open() {
        let effect = alert(Event::Opened, "effect", Some("cause"));
        for (event, place) in [(Event::Opened, Some(0)), (RESOLVED, None)] {
            let earlier = thread(vec![alert(event, "cause", None)]);
            assert_eq!(next_alerts(&[&effect], &[&earlier]), (place, vec![0]));
        }
    }

    /// Delivers random histories in random batches, as after an outage.
    #[test]
    fn in_the_end_exactly_the_open_findings_are_shown_as_open() {
        for seed in 0..500 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut open = HashSet::new();
            let mut outbox = Vec::from_iter((0..30).map(|_| {
                let id = random.choice(["a", "b", "c", "d"]).unwrap();
                let event = match (open.contains(id), random.bool()) {
                    (false, _) => Event::Opened,
                    (true, true) => Event::Worsened,
                    (true, false) => RESOLVED,
                };
                _ = if event == RESOLVED {
                    open.remove(id)
                } else {
                    open.insert(id)
                };
                alert(event, id, (id > "b").then_some("a"))
            }));

            let mut threads: Vec<Thread> = Vec::new();
            while !outbox.is_empty() {
                let batch = Vec::from_iter(outbox.iter().take(random.usize(1..12)));
                let (place, ready) = next_alerts(&batch, &Vec::from_iter(&threads));
                let sent = Vec::from_iter(ready.iter().map(|position| batch[*position]));
                assert!(!sent.is_empty(), "seed {seed}");
                match place {
                    Some(place) => threads[place].alerts = updated(&threads[place].alerts, &sent),
                    None => threads.push(thread(sent.into_iter().cloned().collect())),
                }
                for position in ready.into_iter().rev() {
                    outbox.remove(position);
                }
            }

            let shown = threads
                .iter()
                .flat_map(|thread| updated(&thread.alerts, &[]));
            let mut shown_as_open =
                Vec::from_iter(shown.filter(|each| !is_end(each)).map(|each| each.key()));
            let mut open = Vec::from_iter(open);
            shown_as_open.sort();
            open.sort_unstable();
            assert_eq!(shown_as_open, open, "seed {seed}");
        }
    }
}
