"""Ways out for verified referrals: records, FHIR, webhooks and training sets."""
