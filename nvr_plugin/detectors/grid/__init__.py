"""The `grid` detector: a finder that proposes people, and a judge that looks at each."""
