"""CEL as Kubernetes has it. Its library is loaded when the first expression is compiled."""
