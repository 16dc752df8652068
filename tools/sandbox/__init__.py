"""A throwaway API server on loopback, for users and for the tests."""
