"""The admin's pages: the audit trail, people, site settings and erasure."""
