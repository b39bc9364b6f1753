//! Logs on standard error and, where an OTLP endpoint is set, traces.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use anyhow::Context;
use opentelemetry::trace::TracerProvider;
use opentelemetry_otlp::SpanExporter;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::trace::SdkTracerProvider;
use tracing::Level;
use tracing_subscriber::Layer;
use tracing_subscriber::filter::{FilterExt, Targets, filter_fn};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;
use zonedrift_config::{LogFormat, LogLevel, variable};

const FINAL_EXPORT_TIMEOUT: Duration = Duration::from_millis(500);

static IS_JSON: AtomicBool = AtomicBool::new(false);

/// Dropping it sends the last spans.
pub struct Logging(Option<SdkTracerProvider>);

impl Drop for Logging {
    fn drop(&mut self) {
        if let Some(traces) = &self.0 {
            let _ = traces.shutdown_with_timeout(FINAL_EXPORT_TIMEOUT);
        }
    }
}

pub fn start(format: LogFormat, level: LogLevel) -> anyhow::Result<Logging> {
    // Log only our own crates, because a client library's debug output can contain a state or a
    // token.
    let ours = |level| Targets::new().with_target("zonedrift", level);
    let level = match level {
        LogLevel::Error => Level::ERROR,
        LogLevel::Warn => Level::WARN,
        LogLevel::Info => Level::INFO,
        LogLevel::Debug => Level::DEBUG,
    };
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(io::stderr)
        .with_target(false);
    let lines = lines.log_internal_errors(false);
    let lines = match format {
        LogFormat::Json => lines.json().flatten_event(true).boxed(),
        LogFormat::Text => lines
            .with_ansi(AutoStream::choice(&io::stderr()) != ColorChoice::Never)
            .boxed(),
    };
    let traces = traces()?;
    let spans = traces.as_ref().map(|traces| {
        tracing_opentelemetry::layer()
            .with_tracer(traces.tracer("zonedrift"))
            .with_filter(ours(Level::INFO))
    });
    let lines = lines.with_filter(ours(level).and(filter_fn(|metadata| metadata.is_event())));
    tracing_subscriber::registry()
        .with(lines)
        .with(spans)
        .init();
    IS_JSON.store(format == LogFormat::Json, Ordering::Relaxed);
    Ok(Logging(traces))
}

/// The exporter reads the other `OTEL_*` variables itself.
fn traces() -> anyhow::Result<Option<SdkTracerProvider>> {
    let endpoints = [
        "OTEL_EXPORTER_OTLP_ENDPOINT",
        "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT",
    ];
    if endpoints.into_iter().all(|name| variable(name).is_none()) {
        return Ok(None);
    }
    let exporter = SpanExporter::builder().with_http().build().ok();
    let exporter = exporter
        .context("cannot set up OTLP over HTTP; check the OTEL_EXPORTER_OTLP_* variables")?;
    let name = variable("OTEL_SERVICE_NAME").unwrap_or_else(|| "zonedrift".into());
    let provider = SdkTracerProvider::builder().with_batch_exporter(exporter);
    Ok(Some(
        provider
            .with_resource(Resource::builder().with_service_name(name).build())
            .build(),
    ))
}

/// Reports the error that ends the process, as JSON if the logs are.
pub fn fatal(error: &anyhow::Error) {
    if IS_JSON.load(Ordering::Relaxed) {
        tracing::error!("{error:#}");
    } else {
        let style = anstyle::AnsiColor::Red.on_default().bold();
        let _ = writeln!(anstream::stderr(), "{style}error:{style:#} {error:#}");
    }
}
