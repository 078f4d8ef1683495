function Steps(floor: int, top: int): nat {
  if floor >= top then 0 else 1 + Steps(floor + 1, top)
}
