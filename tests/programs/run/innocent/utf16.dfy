// Options: --unicode-char=false
function Low(c: char): char requires '\uD800' <= c <= '\uD8FF' { c + '\u0400' }
