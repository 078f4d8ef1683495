method Tally(votes: map<string, nat>, name: string) returns (updated: map<string, nat>)
  ensures updated.Keys == votes.Keys + {name}
  ensures updated[name] == 1 + if name in votes then votes[name] else 0
{
  var before := 0;
  if name in votes {
    before := votes[name];
  }
  updated := votes[name := before + 1];
}
