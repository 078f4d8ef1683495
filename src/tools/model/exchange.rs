//! One chat completion over HTTP, repeated while the endpoint is busy.

use std::net::IpAddr;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;
use ureq::Agent;
use ureq::http::Uri;
use ureq::tls::TlsConfig;

use super::{Answer, ModelError};
use crate::tools::process::Cancelled;

const ATTEMPTS: u32 = 5;
/// Doubles with each attempt, unless the endpoint says how long to wait.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
/// An endpoint that asks for more has run out of quota, which waiting here will not mend.
const LONGEST_PAUSE: Duration = Duration::from_secs(120);
const POLL_INTERVAL: Duration = Duration::from_millis(10);
const RESPONSE_LIMIT: u64 = 16 << 20;
const EXCERPT_LENGTH: usize = 300;
const PATH: &str = "/chat/completions";
/// Local servers are given words such as `x` or `1` for a key. Those are no secret, and hiding them garbles answers.
const SHORTEST_SECRET: usize = 8;

/// It has no `Debug`, so that the key cannot be printed by accident.
#[derive(Clone)]
pub struct Endpoint {
    url: String,
    /// With its port.
    host: String,
    is_loopback: bool,
    key: Option<String>,
    timeout: Duration,
}

struct Response {
    status: u16,
    retry_after: Option<Duration>,
    body: String,
}

impl Endpoint {
    pub fn new(url: &str, key: Option<&str>, timeout: Duration) -> Result<Endpoint, ModelError> {
        let uri: Uri = url.parse().map_err(|_| ModelError::BadUrl("is not an address"))?;
        let (Some(scheme @ ("http" | "https")), Some(authority)) = (uri.scheme_str(), uri.authority()) else {
            return Err(ModelError::BadUrl("must begin with http:// or https://"));
        };
        if authority.as_str().contains('@') {
            return Err(ModelError::BadUrl("may not hold a user or a password"));
        }
        let key = key.map(str::trim).filter(|key| !key.is_empty());
        if key.is_some_and(|key| !key.bytes().all(|byte| byte.is_ascii_graphic())) {
            return Err(ModelError::BadKey);
        }
        let base = uri.path().trim_end_matches('/').trim_end_matches(PATH);
        let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
        let name = authority.host().trim_matches(['[', ']']);
        Ok(Endpoint {
            url: format!("{scheme}://{authority}{base}{PATH}{query}"),
            host: authority.to_string(),
            is_loopback: name.eq_ignore_ascii_case("localhost")
                || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback()),
            key: key.map(str::to_owned),
            timeout,
        })
    }

    pub fn complete(&self, request: &Value, cancelled: Cancelled) -> Result<Answer, ModelError> {
        let mut attempt = 1;
        loop {
            let response = self.await_response(request.to_string(), cancelled)?;
            let pause = response.retry_after.unwrap_or(FIRST_PAUSE * (1 << (attempt - 1)));
            match self.read(&response) {
                Err(ModelError::Refused { status: 408 | 429 | 500 | 502..=504 | 529, .. })
                    if attempt < ATTEMPTS && pause <= LONGEST_PAUSE => {}
                result => return result,
            }
            let paused = Instant::now();
            while paused.elapsed() < pause {
                if cancelled() {
                    return Err(ModelError::Cancelled);
                }
                thread::sleep(POLL_INTERVAL);
            }
            attempt += 1;
        }
    }

    /// A request cannot be interrupted, so it has a thread of its own that a cancelled caller leaves behind.
    fn await_response(&self, body: String, cancelled: Cancelled) -> Result<Response, ModelError> {
        let unreachable = |cause: &str| ModelError::Unreachable { host: self.host.clone(), cause: self.excerpt(cause) };
        let ((sender, receiver), endpoint) = (mpsc::channel(), self.clone());
        let exchange = move || drop(sender.send(endpoint.post(&body)));
        thread::Builder::new().spawn(exchange).map_err(|error| unreachable(&error.to_string()))?;
        loop {
            match receiver.recv_timeout(POLL_INTERVAL) {
                Ok(Ok(response)) => return Ok(response),
                Ok(Err(ureq::Error::Timeout(_))) => {
                    return Err(ModelError::TimedOut { host: self.host.clone(), seconds: self.timeout.as_secs() });
                }
                Ok(Err(error)) => return Err(unreachable(&error.to_string())),
                Err(RecvTimeoutError::Disconnected) => return Err(unreachable("the request broke off")),
                Err(RecvTimeoutError::Timeout) if cancelled() => return Err(ModelError::Cancelled),
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
    }

    fn post(&self, body: &str) -> Result<Response, ureq::Error> {
        #[expect(
            deprecated,
            reason = "ring has no post-quantum key exchange, but is much lighter to build than aws-lc"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let mut config = Agent::config_builder()
            .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(provider).build())
            .user_agent(concat!("faultline/", env!("CARGO_PKG_VERSION")))
            .timeout_global(Some(self.timeout))
            .http_status_as_error(false)
            // The source goes only where the user sent it.
            .max_redirects(0);
        if self.is_loopback {
            config = config.proxy(None);
        }
        let mut request = config.build().new_agent().post(&self.url).header("Content-Type", "application/json");
        if let Some(key) = &self.key {
            request = request.header("Authorization", format!("Bearer {key}"));
        }
        let mut response = request.send(body)?;
        let seconds = response.headers().get("Retry-After").and_then(|value| value.to_str().ok()?.trim().parse().ok());
        let bytes = response.body_mut().with_config().limit(RESPONSE_LIMIT).read_to_vec()?;
        let body = String::from_utf8_lossy(&bytes).into_owned();
        Ok(Response { status: response.status().as_u16(), retry_after: seconds.map(Duration::from_secs), body })
    }

    fn read(&self, response: &Response) -> Result<Answer, ModelError> {
        let (host, body) = (self.host.clone(), serde_json::from_str(&response.body).unwrap_or(Value::Null));
        let choice = &body["choices"][0];
        // A gateway that has already sent its status reports the provider's failure in the body.
        let error = [&body["error"], &choice["error"]].into_iter().find(|error| !error.is_null());
        let succeeded = (200..300).contains(&response.status);
        if !succeeded || error.is_some() {
            let inner = error.and_then(|error| u16::try_from(error["code"].as_u64()?).ok()).filter(|_| succeeded);
            let message = error.and_then(|error| error["message"].as_str().or(error.as_str()));
            let message = self.excerpt(message.unwrap_or(&response.body));
            return Err(ModelError::Refused { host, status: inner.unwrap_or(response.status), message });
        }
        if let Some(reason) = refusal(choice) {
            return Err(ModelError::Declined { host, reason: self.excerpt(reason) });
        }
        let text = match &choice["message"]["content"] {
            Value::String(text) => text.clone(),
            Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
            // A model that spent all its tokens on reasoning has no content.
            Value::Null if choice["message"].is_object() => String::new(),
            _ => return Err(ModelError::Unreadable { host, excerpt: self.excerpt(&response.body) }),
        };
        Ok(Answer { text: self.without_key(&text), cut_short: choice["finish_reason"] == "length" })
    }

    /// Endpoints quote a key that they refuse.
    fn without_key(&self, text: &str) -> String {
        let secret = self.key.as_deref().filter(|key| key.len() >= SHORTEST_SECRET);
        secret.map_or_else(|| text.to_owned(), |key| text.replace(key, "(the key)"))
    }

    /// The start of a text, on one line.
    fn excerpt(&self, text: &str) -> String {
        let text = self.without_key(text);
        let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
        let line = words.take(EXCERPT_LENGTH).collect::<Vec<_>>().join(" ");
        match line.char_indices().nth(EXCERPT_LENGTH) {
            Some((end, _)) => format!("{}…", &line[..end]),
            None if line.is_empty() => "nothing".into(),
            None => line,
        }
    }
}

/// Why the model or its provider's filter would not answer, if so. The status is that of a success.
fn refusal(choice: &Value) -> Option<&str> {
    let message = &choice["message"];
    let holders = [message].into_iter().chain(message["content"].as_array().into_iter().flatten());
    let stated = holders.filter_map(|holder| holder["refusal"].as_str()).find(|reason| !reason.is_empty());
    stated.or(choice["finish_reason"].as_str().filter(|reason| ["content_filter", "refusal"].contains(reason)))
}
