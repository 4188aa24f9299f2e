"""What each elementwise op becomes on each dtype. The loops know no arithmetic."""
