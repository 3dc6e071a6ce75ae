"""The API client, watch caches, the Lease and Events."""
