"""`check` on Kustomize trees: it judges the builds, and points at the files behind them."""
