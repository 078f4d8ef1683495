lemma Positive(s: seq<int>) ensures |s| > 0 && s[0] > 5 ==> |s| > 0 && s[0] > 0 {
  calc ==> { |s| > 0 && s[0] > 5; s[0] > 5; s[0] > 0; }
}
