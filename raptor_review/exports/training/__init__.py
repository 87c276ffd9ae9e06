"""The data team's export: signed-off referrals as a labelled set."""
