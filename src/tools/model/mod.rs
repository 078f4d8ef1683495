//! Asks a language model at an OpenAI-compatible endpoint, and stores its answers.
//!
//! There is no default endpoint, so nothing leaves the machine unless the user says where it may go.

mod error;
mod exchange;
#[cfg(test)]
mod tests;

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::tools::cache::{Cache, Key, Record};
use crate::tools::process::Cancelled;
pub use error::ModelError;
use exchange::Endpoint;

/// The environment variable with the endpoint's key. It is faultline's own, so that a key meant for one provider is
/// never sent to another by accident.
pub const KEY_VARIABLE: &str = "FAULTLINE_MODEL_KEY";

/// What OpenAI's reasoning models take in place of `max_tokens`.
const NEWER_LIMIT: &str = "max_completion_tokens";

/// Which model to ask, and how. Serializing leaves out the address, which may hold a secret.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Settings {
    /// What comes before `/chat/completions`.
    #[serde(skip)]
    pub url: Option<String>,
    pub name: Option<String>,
    pub sampling: Sampling,
    /// How long one request may take.
    #[serde(skip)]
    pub timeout: Duration,
}

/// The defaults are the paper's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Sampling {
    /// `None` leaves it out of the request, for endpoints that refuse it.
    #[serde(serialize_with = "bare")]
    pub temperature: Option<f64>,
    #[serde(serialize_with = "bare")]
    pub top_p: Option<f64>,
    /// 0 leaves it out.
    pub top_k: u32,
    /// 0 leaves it to the endpoint.
    pub max_tokens: u32,
}

/// Stored answers are keyed by the number alone.
fn bare<S: serde::Serializer>(setting: &Option<f64>, serializer: S) -> Result<S::Ok, S::Error> {
    match *setting {
        Some(number) => serializer.serialize_f64(number),
        None => serializer.serialize_none(),
    }
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { url: None, name: None, sampling: Sampling::default(), timeout: Duration::from_secs(600) }
    }
}

impl Default for Sampling {
    fn default() -> Sampling {
        Sampling { temperature: Some(1.0), top_p: Some(0.95), top_k: 40, max_tokens: 66_000 }
    }
}

/// What the model wrote. It is stored as written, so that a better reader needs no new request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Answer {
    pub text: String,
    /// Whether the limit on tokens ended it.
    pub cut_short: bool,
}

impl Record for Answer {
    const KIND: &'static str = "model-answer";
    const VERSION: u32 = 1;
}

pub struct Model<'a> {
    pub settings: &'a Settings,
    pub cache: &'a Cache,
    /// Replays stored answers and sends nothing.
    pub offline: bool,
    /// Another seed draws another answer.
    pub seed: u64,
}

impl Model<'_> {
    /// Fails if no question could be answered. It sends nothing.
    pub fn check(&self) -> Result<(), ModelError> {
        if !self.offline {
            self.endpoint()?;
        }
        self.name().map(drop)
    }

    pub fn ask(&self, prompt: &str, cancelled: Cancelled) -> Result<Answer, ModelError> {
        self.check()?;
        let name = self.name()?;
        // The address is not in the key: a replay has none, and one model may be served at several.
        let key = Key::of(&(name, self.settings.sampling, self.seed, prompt));
        if let Some(answer) = self.cache.get(key) {
            return Ok(answer);
        }
        if self.offline {
            return Err(ModelError::NotCached { cache: self.cache.folder().to_owned(), model: name.to_owned() });
        }
        let endpoint = self.endpoint()?;
        let complete = |limit| endpoint.complete(&request(name, self.settings.sampling, limit, prompt), cancelled);
        // Other servers ignore the newer name and would have no limit, so it is sent only where it is asked for.
        let answer = match complete("max_tokens") {
            Err(ModelError::Refused { status: 400, message, .. }) if message.contains(NEWER_LIMIT) => {
                complete(NEWER_LIMIT)
            }
            result => result,
        }?;
        self.cache.put(key, &answer);
        Ok(answer)
    }

    fn name(&self) -> Result<&str, ModelError> {
        self.settings.name.as_deref().ok_or(ModelError::NoName)
    }

    fn endpoint(&self) -> Result<Endpoint, ModelError> {
        let url = self.settings.url.as_deref().ok_or(ModelError::NoEndpoint)?;
        let key = std::env::var_os(KEY_VARIABLE).map(|key| key.to_string_lossy().into_owned());
        Endpoint::new(url, key.as_deref(), self.settings.timeout)
    }
}

fn request(model: &str, sampling: Sampling, limit_name: &str, prompt: &str) -> Value {
    let mut request = json!({"model": model, "messages": [{"role": "user", "content": prompt}]});
    for (name, setting) in [("temperature", sampling.temperature), ("top_p", sampling.top_p)] {
        if let Some(number) = setting {
            request[name] = number.into();
        }
    }
    for (name, limit) in [("top_k", sampling.top_k), (limit_name, sampling.max_tokens)] {
        if limit > 0 {
            request[name] = limit.into();
        }
    }
    request
}
