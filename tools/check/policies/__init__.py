"""ValidatingAdmissionPolicies, run as the API server runs them. `serve` never imports this."""
