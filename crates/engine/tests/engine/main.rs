//! The engine through its public interface: states and live readings in, findings out.

mod aliases;
mod cert_caa;
mod cert_lifetime;
mod cert_validation;
mod conflict;
mod dangling;
mod delegation;
mod external_dns;
mod identity;
mod objects;
mod properties;
mod rdata;
mod records;
mod routing;
mod rule_switches;
mod scope;
mod support;
mod unmanaged;
mod vpc;
mod withholding;
