//! What the command line cannot show. `tests/models.rs` has the rest.

use std::cell::Cell;
use std::net::TcpListener;

use super::*;

#[test]
fn a_request_that_is_not_answered_can_be_cancelled() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1", silent.local_addr().unwrap());
    let endpoint = Endpoint::new(&url, None, Duration::from_secs(600)).unwrap();
    let polls = Cell::new(0);
    let cancelled = || polls.replace(polls.get() + 1) == 3;
    assert_eq!(endpoint.complete(&json!({}), &cancelled), Err(ModelError::Cancelled));
}

#[test]
fn a_key_that_fits_no_header_is_refused_unsent() {
    for key in ["two words", "line\nbreak", "clé"] {
        let endpoint = Endpoint::new("http://127.0.0.1/v1", Some(key), Duration::ZERO);
        assert_eq!(endpoint.err(), Some(ModelError::BadKey), "{key:?}");
    }
    assert!(Endpoint::new("http://127.0.0.1/v1", Some(" padded\r\n"), Duration::ZERO).is_ok());
}

#[test]
fn settings_that_are_numbers_key_answers_as_they_always_did() {
    assert_eq!(Key::of(&Sampling::default()), Key::of(&(1.0f64, 0.95f64, 40u32, 66_000u32)));
    assert_ne!(Key::of(&Sampling { top_p: None, ..Sampling::default() }), Key::of(&Sampling::default()));
}
