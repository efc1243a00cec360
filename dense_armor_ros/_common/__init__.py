"""What every layer shares: events, findings, messages, settings' declarations and plain text."""
