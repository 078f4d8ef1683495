use super::Term;

fn term(text: &str) -> Term {
    Term::parse(text).expect(text)
}

#[test]
fn a_printed_term_reads_back_as_itself() {
    for text in [
        "a - (b - c) * -d",
        "(a ==> b) ==> c && (d || e)",
        "(a < b) == (c < d)",
        "(forall k: nat :: k < |s| ==> s[k] in t[1..]) <==> !(x && y)",
        "(if a then b else c) + old(m[i, j])",
        "|(set x | x in s && x < 3 :: x + 1)| == (a + b) as int",
        "s[i := 2][..n] + [1, 2] == (var y := 1; [y])",
        "multiset{1, 2} !! multiset(s) && 0 <= i < n",
        "(match t case Leaf => 0 case Node(l, r) => 1) == (x & y) | z",
    ] {
        assert_eq!(term(&term(text).to_string()), term(text), "{text}");
    }
}

#[test]
fn layout_and_comments_do_not_show() {
    assert_eq!(term("s[ i:=2 ]/* c */==\r\n\tmap[1:=2]").to_string(), "s[i := 2] == map[1 := 2]");
}

#[test]
fn a_replacement_is_not_captured() {
    let replaced = term("forall i | 0 <= i < n :: a[i] > 0").replace(&[(term("n"), term("i"))]);
    assert_eq!(replaced.to_string(), "forall k :: 0 <= k < i ==> a[k] > 0");
}

#[test]
fn a_slice_replaces_only_whole_sequences() {
    let all = term("x in s && s[0] < |s|").variations(&term("s"), &term("s[..i]"));
    assert_eq!(all, [term("x in s[..i] && s[0] < |s|")]);
}

#[test]
fn negation_keeps_a_range_in_front() {
    assert_eq!(term("exists k :: 0 <= k < n && a[k] == x").negated(), term("forall k :: 0 <= k < n ==> a[k] != x"));
}

#[test]
fn a_returned_literal_leaves_no_trace() {
    let with = |fact: &str, value: &str| term(fact).replace(&[(term("r"), term(value))]).to_string();
    assert_eq!(with("r == true ==> P(x)", "true"), "P(x)");
    assert_eq!(with("r < 0 ==> P(x)", "-1"), "P(x)");
    assert_eq!(with("r <==> x in s", "false"), "x !in s");
    assert_eq!(with("|r| == 2 ==> r[1] < n", "[a, b]"), "b < n");
}
