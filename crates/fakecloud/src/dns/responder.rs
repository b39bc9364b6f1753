//! Decides the response to a DNS query.

use hickory_proto::op::{Message, Metadata, OpCode, Query, ResponseCode};
use hickory_proto::rr::{Name, RData, Record, RecordType};

use super::DnsFault;
use super::records::Records;

/// A longer chain of CNAMEs is taken for a loop.
const LONGEST_CHAIN: usize = 16;

pub(super) struct Responder {
    pub queries: usize,
    records: Records,
    faults: Vec<(String, DnsFault)>,
}

impl Responder {
    pub fn new(records: Records) -> Self {
        Self {
            queries: 0,
            records,
            faults: Vec::new(),
        }
    }

    pub fn fail(&mut self, suffix: &str, how: DnsFault) {
        self.faults.push((comparable(suffix), how));
    }

    /// The response, or `None` for silence.
    pub fn respond(&mut self, request: &Message) -> Option<Message> {
        self.queries += 1;
        let mut response = Message::response(request.metadata.id, request.metadata.op_code);
        response.metadata = Metadata::response_from_request(&request.metadata);
        response.metadata.recursion_available = request.metadata.recursion_desired;
        response.queries.clone_from(&request.queries);

        let outcome = match (request.metadata.op_code, request.queries.as_slice()) {
            (OpCode::Query, [query]) => self.answer(query, &mut response),
            _ => Ok(ResponseCode::NotImp),
        };
        response.metadata.response_code = match outcome {
            Ok(code) => code,
            Err(DnsFault::ServFail) => ResponseCode::ServFail,
            Err(DnsFault::Refused) => ResponseCode::Refused,
            Err(DnsFault::Silent) => return None,
        };
        Some(response)
    }

    fn answer(&self, query: &Query, response: &mut Message) -> Result<ResponseCode, DnsFault> {
        self.reach(&query.name)?;
        let exact = self.records.exact(&query.name, query.query_type);
        match (response.metadata.recursion_desired, query.query_type) {
            (false, RecordType::NS) if !exact.is_empty() => response.authorities = exact,
            (false, RecordType::SOA) if exact.is_empty() => return Err(DnsFault::Refused),
            (false, RecordType::SOA) => {
                response.metadata.authoritative = true;
                response.answers = exact;
            }
            _ => return self.resolve(query, response),
        }
        Ok(ResponseCode::NoError)
    }

    /// Follows CNAMEs. The code is about the name at the end of the chain (RFC 6604).
    fn resolve(&self, query: &Query, response: &mut Message) -> Result<ResponseCode, DnsFault> {
        let mut name = query.name.clone();
        let mut chain = Vec::new();
        for _ in 0..=LONGEST_CHAIN {
            let found = self.records.lookup(&name);
            let code = if found.is_some() {
                ResponseCode::NoError
            } else {
                ResponseCode::NXDomain
            };
            let (wanted, others): (Vec<_>, Vec<_>) = found
                .into_iter()
                .flatten()
                .partition(|record| record.record_type() == query.query_type);

            if wanted.is_empty() {
                if let Some((target, cname)) = others.into_iter().find_map(with_cname_target) {
                    self.reach(&target)?;
                    chain.push(cname);
                    name = target;
                    continue;
                }
                response
                    .authorities
                    .extend(self.records.enclosing_soa(&name));
            }
            response.answers = [chain, wanted].concat();
            return Ok(code);
        }
        Err(DnsFault::ServFail)
    }

    fn reach(&self, name: &Name) -> Result<(), DnsFault> {
        let name = comparable(&name.to_ascii());
        let fault = self
            .faults
            .iter()
            .rfind(|(suffix, _)| name.ends_with(suffix));
        fault.map_or(Ok(()), |&(_, how)| Err(how))
    }
}

fn with_cname_target(record: Record) -> Option<(Name, Record)> {
    match &record.data {
        RData::CNAME(target) => Some((target.0.clone(), record)),
        _ => None,
    }
}

/// Lower case with a dot before each label, so that a suffix can only match whole labels.
fn comparable(name: &str) -> String {
    let labels = name.split('.').filter(|label| !label.is_empty());
    labels
        .flat_map(|label| [".", label])
        .collect::<String>()
        .to_ascii_lowercase()
}
