//! Reads the client's messages. One that cannot be used is refused, and the next is found by its header.

use std::io::{self, BufRead, Read, Write};

use lsp_server::{ErrorCode, Message};
use serde_json::{Value, json};

use crate::front::messages::{self, MAX_BYTES};

const LENGTH_HEADER: &str = "content-length:";
/// Only the end of a longer line is kept: a header may follow the body of a refused message with no line break.
const MAX_LINE: usize = 4096;

/// The error response to a message that was not understood.
pub struct Refusal(Value);

pub struct Reader<R> {
    input: R,
    /// Until a header has come, other text means that no editor is at the other end.
    has_started: bool,
}

impl<R: BufRead> Reader<R> {
    pub fn new(input: R) -> Self {
        Reader { input, has_started: false }
    }

    /// `None` at the end of the input.
    pub fn read(&mut self) -> io::Result<Option<Result<Message, Refusal>>> {
        let Some(length) = self.headers()? else { return Ok(None) };
        let Some(length) = length.parse().ok().filter(|&length| length <= MAX_BYTES) else {
            let problem = format!("Content-Length must be a number of bytes, and at most {} MiB", MAX_BYTES >> 20);
            return Ok(Some(Err(Refusal::new(&Value::Null, ErrorCode::InvalidRequest, &problem))));
        };
        let mut body = Vec::new();
        let is_whole = self.input.by_ref().take(length).read_to_end(&mut body)? as u64 == length;
        Ok(is_whole.then(|| parse(body)))
    }

    /// Reads up to the next body, and gives its length as written.
    fn headers(&mut self) -> io::Result<Option<String>> {
        let mut length = None;
        while let Some(line) = self.line()? {
            match line.rsplit_once(LENGTH_HEADER) {
                Some((_, value)) => (length, self.has_started) = (Some(value.trim().to_owned()), true),
                None if line.trim().is_empty() && length.is_some() => return Ok(length),
                None if self.has_started || line.starts_with("content-") => {}
                None => return Err(io::Error::other("the input does not start with a Content-Length header")),
            }
        }
        Ok(None)
    }

    /// In lower case.
    fn line(&mut self) -> io::Result<Option<String>> {
        let mut line = Vec::new();
        while !line.ends_with(b"\n") {
            line.drain(..line.len().saturating_sub(MAX_LINE));
            if self.input.by_ref().take(MAX_LINE as u64).read_until(b'\n', &mut line)? == 0 {
                return Ok(None);
            }
        }
        Ok(Some(String::from_utf8_lossy(&line).to_ascii_lowercase()))
    }
}

fn parse(body: Vec<u8>) -> Result<Message, Refusal> {
    let not_json = |cause| Refusal::new(&Value::Null, ErrorCode::ParseError, &format!("this is not JSON: {cause}"));
    let value = messages::parse(body).map_err(not_json)?;
    let id = value["id"].clone();
    serde_json::from_value(value)
        .map_err(|_| Refusal::new(&id, ErrorCode::InvalidRequest, "expected one JSON-RPC request or notification"))
}

impl Refusal {
    fn new(id: &Value, code: ErrorCode, message: &str) -> Refusal {
        let id = Some(id).filter(|id| id.is_string() || id.is_number());
        Refusal(json!({"jsonrpc": "2.0", "id": id, "error": {"code": code as i32, "message": message}}))
    }

    /// `lsp_server` cannot write a response whose id is null.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let text = self.0.to_string();
        write!(out, "Content-Length: {}\r\n\r\n{text}", text.len())?;
        out.flush()
    }
}
