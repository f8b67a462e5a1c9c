"""The release's number, which exports record. The build reads it from here."""

RELEASE = "0.2.0"
