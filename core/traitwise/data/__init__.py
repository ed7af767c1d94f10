"""The immutable data types that readers produce and studies consume."""
