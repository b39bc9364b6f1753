//! The geometry of the trend chart. Widths are percentages, so its text keeps its size on a phone.

use jiff::Timestamp;
use zonedrift_store::HourlyCount;

use super::show;

pub const HEIGHT: f64 = 140.0;
const HOUR: i64 = 3600;
const MIN_HOURS: i64 = 24;
const MAX_HOURS: i64 = 7 * 24;

pub struct Chart {
    pub span: String,
    /// Each grid line's height and count.
    pub levels: [(f64, i64); 3],
    pub columns: Vec<Column>,
    pub ticks: Vec<(f64, String)>,
    pub description: String,
}

pub struct Column {
    pub x: f64,
    pub width: f64,
    /// The CSS class: `seen`, `blind` if a source was unreadable, or `gap` if no evaluation ran.
    pub coverage: &'static str,
    pub title: String,
    pub bars: Vec<Bar>,
}

pub struct Bar {
    pub severity: &'static str,
    pub y: f64,
    pub height: f64,
}

impl Chart {
    /// `counts` are in order of time.
    pub fn new(counts: &[HourlyCount], now: Timestamp) -> Self {
        let number = |count: &HourlyCount| count.hour.as_second() / HOUR;
        let total = |count: &HourlyCount| count.critical + count.warning + count.info;
        // Leave out the current hour for its first ten minutes unless it has a count, so that it
        // does not show as a gap.
        let last = ((now.as_second() - HOUR / 6) / HOUR).max(counts.last().map_or(0, number));
        let hours = (last + 1 - counts.first().map_or(last, number)).clamp(MIN_HOURS, MAX_HOURS);
        let first = last + 1 - hours;
        let counts = &counts[counts.partition_point(|count| number(count) < first)..];
        let peak = counts.iter().map(total).max().unwrap_or(0);
        let ceiling = round_up(peak);
        let x = |hour: i64| 100.0 * (hour - first) as f64 / hours as f64;
        let time = |hour: i64, format| {
            Timestamp::from_second(hour * HOUR)
                .unwrap_or(now)
                .strftime(format)
                .to_string()
        };
        let column = |hour| {
            let count = counts.iter().find(|count| number(count) == hour);
            let (coverage, remark) = match count {
                None => ("gap", "not watching".to_owned()),
                Some(HourlyCount {
                    critical,
                    warning,
                    info,
                    complete,
                    ..
                }) => {
                    let (coverage, caveat) = if *complete {
                        ("seen", "")
                    } else {
                        ("blind", "; incomplete")
                    };
                    (
                        coverage,
                        format!("{critical} critical, {warning} warning, {info} info{caveat}"),
                    )
                }
            };
            Column {
                x: x(hour),
                width: x(first + 1),
                coverage,
                title: format!("{}: {remark}", time(hour, "%b %-d, %H:00 UTC")),
                bars: count.map(|count| stack(count, ceiling)).unwrap_or_default(),
            }
        };
        let columns = Vec::from_iter((first..=last).map(column));
        let hours_of = |coverage| {
            show::count(
                columns
                    .iter()
                    .filter(|each| each.coverage == coverage)
                    .count(),
                "hour",
            )
        };
        let (every, format, span) = match hours {
            ..=48 => (
                if hours > 30 { 12 } else { 6 },
                "%H:00",
                format!("{hours} hours"),
            ),
            _ => (24, "%a", format!("{} days", (hours + 12) / 24)),
        };
        let ticks = (first..=last).filter(|hour| hour % every == 0 && x(*hour) < 94.0);
        Self {
            description: format!(
                "Open findings by hour: at most {peak}. Incomplete for {}, not watching for {}.",
                hours_of("blind"),
                hours_of("gap"),
            ),
            ticks: ticks.map(|hour| (x(hour), time(hour, format))).collect(),
            span,
            levels: [(0.0, ceiling), (HEIGHT / 2.0, ceiling / 2), (HEIGHT, 0)],
            columns,
        }
    }
}

/// Stacks an hour's bars with critical at the bottom, where it is easiest to compare across hours.
fn stack(count: &HourlyCount, ceiling: i64) -> Vec<Bar> {
    let mut y = HEIGHT;
    let parts = [
        ("critical", count.critical),
        ("warning", count.warning),
        ("info", count.info),
    ];
    let bars =
        parts
            .into_iter()
            .filter(|(_, findings)| *findings > 0)
            .map(|(severity, findings)| {
                // One critical finding among thousands must still show.
                let height = (HEIGHT * findings as f64 / ceiling as f64).max(2.0);
                y -= height;
                Bar {
                    severity,
                    y,
                    height,
                }
            });
    bars.collect()
}

/// A round and even number above `peak`.
fn round_up(peak: i64) -> i64 {
    let step = 2 * 10_i64.pow((peak / 2).max(1).ilog10());
    (peak / step + 1) * step
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_hour_with_no_count_is_a_gap_and_not_a_zero() {
        let at = |time: &str| format!("2026-03-01T{time}Z").parse::<Timestamp>().unwrap();
        let count = |time, critical, complete| HourlyCount {
            hour: at(time),
            critical,
            warning: 0,
            info: 0,
            complete,
        };
        let counts = [count("08:00", 0, true), count("10:00", 5, false)];
        let last_four = |now| {
            let chart = Chart::new(&counts, at(now));
            Vec::from_iter(
                chart.columns[20..]
                    .iter()
                    .map(|each| (each.coverage, each.bars.len())),
            )
        };
        assert_eq!(
            last_four("11:30"),
            [("seen", 0), ("gap", 0), ("blind", 1), ("gap", 0)]
        );
        assert_eq!(
            last_four("11:01"),
            [("gap", 0), ("seen", 0), ("gap", 0), ("blind", 1)]
        );
    }
}
