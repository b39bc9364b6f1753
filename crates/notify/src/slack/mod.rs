//! Slack, through an incoming webhook or as a bot.

mod bot;
mod findings;
mod incoming_webhook;
mod markup;
mod message;
mod remarks;
mod threads;
mod troubles;

pub use bot::Bot;
pub use incoming_webhook::IncomingWebhook;
