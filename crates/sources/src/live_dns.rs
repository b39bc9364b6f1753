//! Queries live DNS. A timeout or a server failure is an error, never evidence that a name is
//! absent.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::time::Duration;

use hickory_resolver::TokioResolver;
use hickory_resolver::config::{NameServerConfig, ResolveHosts, ResolverConfig};
use hickory_resolver::net::runtime::TokioRuntimeProvider;
use hickory_resolver::net::{DnsError, NetError};
use hickory_resolver::proto::op::ResponseCode;
use hickory_resolver::proto::rr::{Name, RData, Record, RecordType};
use tokio::sync::OnceCell;
use zonedrift_model::{Answer, DnsName, Escapes, Probe};

use crate::failure::Failure;

/// How many of the parent zone's name servers are tried before giving up.
const PARENT_SERVERS_TRIED: usize = 3;

/// Answers probes through a resolver, or by querying authoritative name servers directly.
pub struct LiveDns {
    /// `None` for the system's resolver.
    resolver_address: Option<SocketAddr>,
    name_server_port: u16,
    resolver: OnceCell<TokioResolver>,
}

enum Reply {
    Records(Vec<Record>),
    /// The name exists but has no records of this type. Holds the authority section, which in a
    /// referral has the NS records.
    Empty(Vec<Record>),
    NoSuchName,
    Refused,
}

impl LiveDns {
    pub fn new(resolver_address: Option<SocketAddr>, name_server_port: u16) -> Self {
        Self {
            resolver_address,
            name_server_port,
            resolver: OnceCell::new(),
        }
    }

    pub(crate) async fn ask(&self, probe: &Probe) -> Result<Answer, Failure> {
        match probe {
            Probe::Target(name) => Ok(match self.resolve(name, RecordType::A).await? {
                Reply::NoSuchName => Answer::NoSuchName,
                Reply::Records(records)
                    if records.iter().any(|record| record.data.ip_addr().is_some()) =>
                {
                    Answer::Address
                }
                _ => Answer::NoAddress,
            }),
            Probe::Authority { zone, server } => Ok(
                match self.ask_server(server, zone, RecordType::SOA).await? {
                    Reply::Records(records) if records.iter().any(|record| is_at(record, zone)) => {
                        Answer::Authoritative
                    }
                    _ => Answer::NotAuthoritative,
                },
            ),
            Probe::Referral(zone) => self.referral(zone).await.map(Answer::Servers),
            Probe::Ds(zone) => Ok(match self.resolve(zone, RecordType::DS).await? {
                Reply::Records(records)
                    if records
                        .iter()
                        .any(|record| record.record_type() == RecordType::DS) =>
                {
                    Answer::Ds
                }
                _ => Answer::NoDs,
            }),
        }
    }

    /// The NS records in the parent's delegation. A resolver would return the child zone's own NS
    /// records.
    async fn referral(&self, zone: &DnsName) -> Result<BTreeSet<DnsName>, Failure> {
        let mut failure = Failure::Refused("no name server was found for any zone above it".into());
        for server in self
            .parent_servers(zone)
            .await?
            .iter()
            .take(PARENT_SERVERS_TRIED)
        {
            match self.ask_server(server, zone, RecordType::NS).await {
                Ok(Reply::Records(records) | Reply::Empty(records)) => {
                    return Ok(name_servers(&records, zone));
                }
                Ok(Reply::NoSuchName) => return Ok(BTreeSet::new()),
                Ok(Reply::Refused) => {
                    failure = Failure::Refused("its parent's servers refuse to answer".into());
                }
                Err(cause) => failure = cause,
            }
        }
        Err(failure)
    }

    async fn parent_servers(&self, zone: &DnsName) -> Result<BTreeSet<DnsName>, Failure> {
        for above in zone.self_and_ancestors().skip(1) {
            if let Reply::Records(records) = self.resolve(&above, RecordType::NS).await?
                && let servers = name_servers(&records, &above)
                && !servers.is_empty()
            {
                return Ok(servers);
            }
        }
        Ok(BTreeSet::new())
    }

    /// Queries one name server directly. A server without an address is treated as refusing.
    async fn ask_server(
        &self,
        server: &DnsName,
        name: &DnsName,
        wanted: RecordType,
    ) -> Result<Reply, Failure> {
        for family in [RecordType::A, RecordType::AAAA] {
            if let Reply::Records(records) = self.resolve(server, family).await?
                && let Some(ip) = records.iter().find_map(|record| record.data.ip_addr())
            {
                let address = SocketAddr::new(ip, self.name_server_port);
                let direct = connect(Some(address), Recursion::Off)?;
                return query(&direct, name, wanted).await;
            }
        }
        Ok(Reply::Refused)
    }

    async fn resolve(&self, name: &DnsName, wanted: RecordType) -> Result<Reply, Failure> {
        let resolver = self
            .resolver
            .get_or_try_init(async || connect(self.resolver_address, Recursion::Desired))
            .await?;
        match query(resolver, name, wanted).await? {
            Reply::Refused => Err(Failure::Refused(
                "the resolver refuses to answer; choose another".into(),
            )),
            reply => Ok(reply),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Recursion {
    Desired,
    Off,
}

fn connect(address: Option<SocketAddr>, recursion: Recursion) -> Result<TokioResolver, Failure> {
    let unusable =
        |error| Failure::Unreachable(format!("no usable DNS resolver ({error}); pass --resolver"));
    let mut builder = match address {
        None => TokioResolver::builder_tokio().map_err(unusable)?,
        Some(address) => {
            let mut server = NameServerConfig::udp_and_tcp(address.ip());
            server
                .connections
                .iter_mut()
                .for_each(|connection| connection.port = address.port());
            let config = ResolverConfig::from_name_servers(vec![server]);
            TokioResolver::builder_with_config(config, TokioRuntimeProvider::default())
        }
    };
    let options = builder.options_mut();
    options.recursion_desired = recursion == Recursion::Desired;
    options.use_hosts_file = ResolveHosts::Never;
    options.timeout = Duration::from_secs(2);
    options.attempts = 1;
    // Disable the cache, or an old answer would be mistaken for a fresh read.
    options.cache_size = 0;
    builder.build().map_err(unusable)
}

async fn query(
    resolver: &TokioResolver,
    name: &DnsName,
    wanted: RecordType,
) -> Result<Reply, Failure> {
    let labels = Escapes::labels(name.as_str()).filter_map(|label| Escapes::Octal.decode(label));
    let name = Name::from_labels(labels).map_err(|error| Failure::Refused(error.to_string()))?;
    match resolver.lookup(name, wanted).await {
        // The library reports a referral for the queried name itself as a success with no answers.
        Ok(lookup) if lookup.answers().is_empty() => {
            Ok(Reply::Empty(lookup.authorities().to_vec()))
        }
        Ok(lookup) => Ok(Reply::Records(lookup.answers().to_vec())),
        Err(NetError::Dns(DnsError::NoRecordsFound(empty))) => Ok(match empty.response_code {
            ResponseCode::NXDomain => Reply::NoSuchName,
            _ => Reply::Empty(empty.authorities.as_deref().unwrap_or_default().to_vec()),
        }),
        Err(NetError::Dns(DnsError::ResponseCode(
            ResponseCode::Refused | ResponseCode::NotAuth,
        ))) => Ok(Reply::Refused),
        Err(error) => Err(Failure::Transient(format!(
            "the DNS query failed ({error})"
        ))),
    }
}

fn is_at(record: &Record, name: &DnsName) -> bool {
    record.name.to_ascii().parse().as_ref() == Ok(name)
}

fn name_servers(records: &[Record], zone: &DnsName) -> BTreeSet<DnsName> {
    let server = |record: &Record| match &record.data {
        RData::NS(server) if is_at(record, zone) => server.to_ascii().parse().ok(),
        _ => None,
    };
    records.iter().filter_map(server).collect()
}
