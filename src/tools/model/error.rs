//! Why a model gave no answer.

use std::path::PathBuf;

use super::KEY_VARIABLE;

/// Each message names the cause and the remedy. None holds the key, or more of the address than its host.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ModelError {
    #[error("no language model is named; give an OpenAI-compatible endpoint with --model-url, and --model")]
    NoEndpoint,
    #[error("no language model is named; give its name with --model")]
    NoName,
    #[error("--model-url {0}; give what comes before /chat/completions, as in https://HOST/v1")]
    BadUrl(&'static str),
    #[error("{KEY_VARIABLE} has spaces or characters outside ASCII; set it to the key alone")]
    BadKey,
    #[error("no answer came from {host}: {cause}; check --model-url, and that the server is running")]
    Unreachable { host: String, cause: String },
    #[error("{host} did not answer within {seconds} seconds; allow it more with --model-timeout")]
    TimedOut { host: String, seconds: u64 },
    #[error("{host} refused the request with status {status}: {message}; {}", remedy(*.status))]
    Refused { host: String, status: u16, message: String },
    #[error(
        "the model at {host} refused to answer: {reason}; nothing was stored, so try again or name another --model"
    )]
    Declined { host: String, reason: String },
    #[error(
        "{host} sent something other than a chat completion; check that --model-url is an OpenAI-compatible endpoint. It sent: {excerpt}"
    )]
    Unreadable { host: String, excerpt: String },
    #[error("the cache in {} has no answer of {model} on this text with these settings; run once without --offline to record it", .cache.display())]
    NotCached { cache: PathBuf, model: String },
    #[error("the request to the model was cancelled")]
    Cancelled,
}

fn remedy(status: u16) -> String {
    match status {
        300..400 => "faultline follows no redirect, so give --model-url the final address".into(),
        401..=403 => format!("check the key in {KEY_VARIABLE}, and its account"),
        404 | 405 => "check --model, and that --model-url ends where /chat/completions would follow".into(),
        429 => "try again later or with fewer --jobs; the answers so far are cached".into(),
        400..500 => "check --model; `--top-p none`, `--temperature none`, `--top-k 0` and `--max-tokens 0` leave out \
            settings that it may not take"
            .into(),
        _ => "try again later; the answers so far are cached".into(),
    }
}
